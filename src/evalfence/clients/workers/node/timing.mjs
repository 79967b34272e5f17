// Times each call without the time for which other calls blocked the event loop.

import { AsyncLocalStorage, createHook } from "node:async_hooks";

const BLOCK_MILLISECONDS = 20; // a callback that runs longer has blocked the loop
const IDLE_MILLISECONDS = 2; // a longer gap between callbacks shows that no call was ready to go on

export const currentCall = new AsyncLocalStorage();

let blocked = 0; // milliseconds in all
let blockedWhenIdle = 0;
let depth = 0; // callbacks may nest
let stepBegan = 0;
let stepEnded = 0;
let stepTiming;

/** The time of one call, with that of the callbacks that stem from it. */
export class Timing {
  began = 0;
  blocking = 0; // milliseconds for which it blocked the loop
  held = 0; // milliseconds for which others did, just before it went on
  blockedSeen = blocked;

  start() {
    this.began = performance.now();
    this.held = 0;
  }

  latencySeconds() {
    return Math.max(0, performance.now() - this.began - this.held) / 1000;
  }

  /** With the step that is running, which is the call's last. */
  blockingSeconds() {
    return (this.blocking + (stepTiming === this ? blockingSince(stepBegan) : 0)) / 1000;
  }
}

function blockingSince(began) {
  const took = performance.now() - began;
  return took > BLOCK_MILLISECONDS ? took : 0;
}

function before() {
  if (depth++ > 0) return;
  stepBegan = performance.now();
  if (stepBegan - stepEnded > IDLE_MILLISECONDS) blockedWhenIdle = blocked;
  stepTiming = currentCall.getStore()?.timing;
  if (stepTiming) stepTiming.held += blocked - Math.max(stepTiming.blockedSeen, blockedWhenIdle);
}

function after() {
  if (depth === 0 || --depth > 0) return;
  const blocking = blockingSince(stepBegan);
  stepEnded = performance.now();
  blocked += blocking;
  if (stepTiming) {
    stepTiming.blocking += blocking;
    stepTiming.blockedSeen = blocked;
  }
  stepTiming = undefined;
}

createHook({ before, after }).enable();
