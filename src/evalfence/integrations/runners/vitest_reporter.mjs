// A vitest reporter that writes jest's JSON format. Vitest's own JSON leaves out a hook's error and unhandled errors.
import { writeFileSync } from 'node:fs'

function text(error) {
  const title = `${error.name ?? 'Error'}: ${error.message}`
  const frames = (error.stacks ?? []).map((frame) => `    at ${frame.file}:${frame.line}:${frame.column}`)
  return [title, ...frames].join('\n')
}

function* tests(suite, ancestorTitles, hookErrors) {
  for (const task of suite.tasks) {
    const errors = task.result?.errors ?? []
    if (task.tasks) {
      yield* tests(task, [...ancestorTitles, task.name], [...hookErrors, ...errors])
      continue
    }
    const leftOut = task.mode === 'skip' || task.mode === 'todo'
    const failures = leftOut ? [] : [...errors, ...hookErrors]
    const state = leftOut ? 'skip' : task.result?.state
    yield {
      ancestorTitles,
      title: task.name,
      status: failures.length ? 'failed' : { pass: 'passed', fail: 'failed', skip: 'skipped' }[state] ?? 'unfinished',
      failureMessages: failures.map(text),
      failureDetails: failures.map((error) => ({ status: error.status ?? error.statusCode, actual: error.actual })),
      skipReason: task.result?.note,
      duration: task.result?.duration,
      location: task.location,
      meta: task.meta,
      tags: task.tags,
    }
  }
}

export default class {
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors)
  }

  // The name before vitest 3.
  onFinished(files = [], errors = []) {
    const testResults = files.map((file) => {
      const fileErrors = file.result?.errors ?? []
      const assertionResults = [...tests(file, [], fileErrors)]
      const message = fileErrors.map(text).join('\n')
      return { name: file.filepath, project: file.projectName, message, assertionResults }
    })
    const report = { testResults, unhandledErrors: errors.map(text) }
    writeFileSync(process.env.EVALFENCE_VITEST_REPORT, JSON.stringify(report))
  }
}
