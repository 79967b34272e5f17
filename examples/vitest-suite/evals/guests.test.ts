import { describe, expect, test } from 'vitest'
import { countGuests } from '../src/guests'

describe('stated', () => {
  test.each([
    ['A table for four at eight, please', 4],
    ['Can you seat 12 on Friday?', 12],
    ['Dinner for two on the 14th', 2],
  ])('%s', async (message, guests) => {
    expect(await countGuests(message)).toBe(guests)
  })
})

describe('companions', () => {
  test.each([
    ['Lunch tomorrow with three colleagues', 4],
    ['Coming at seven with both parents', 3],
    ['Sunday brunch with five friends', 6],
  ])('%s', async (message, guests) => {
    expect(await countGuests(message)).toBe(guests)
  })
})

describe('no booking', () => {
  test.each(['Are you open until 11?', 'I left two umbrellas there'])('%s', async (message) => {
    expect(await countGuests(message)).toBe(0)
  })
})
