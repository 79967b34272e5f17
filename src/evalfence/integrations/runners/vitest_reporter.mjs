// A vitest reporter that writes jest's JSON format. Vitest's own JSON leaves out a hook's error and unhandled errors.
import { writeFileSync } from 'node:fs'

function text(error) {
  const title = `${error.name ?? 'Error'}: ${error.message}`
  const parsed = error.stacks?.map((frame) => `    at ${frame.file}:${frame.line}:${frame.column}`) // from vitest 4
  const frames = parsed ?? error.stack?.match(/^\s+at .*$/gm) ?? []
  return [title, ...frames].join('\n')
}

function* tests(suite, ancestorTitles, hookErrors) {
  for (const task of suite.tasks) {
    const errors = task.result?.errors ?? []
    if (task.tasks) {
      yield* tests(task, [...ancestorTitles, task.name], [...hookErrors, ...errors])
      continue
    }
    // A hook that fails marks its tests as skipped.
    const failures = [...errors, ...hookErrors]
    const state = task.mode === 'skip' || task.mode === 'todo' ? 'skip' : task.result?.state
    yield {
      ancestorTitles,
      title: task.name,
      status: failures.length ? 'failed' : { pass: 'passed', fail: 'failed', skip: 'skipped' }[state] ?? 'unfinished',
      failureMessages: failures.map(text),
      failureDetails: failures.map((error) => ({ status: error.status ?? error.statusCode })),
      skipReason: task.result?.note,
      duration: task.result?.duration,
      location: task.location,
      meta: task.meta,
      tags: task.tags,
    }
  }
}

export default class {
  onInit(vitest) {
    this.ignoresUnhandledErrors = vitest.config.dangerouslyIgnoreUnhandledErrors
    // Not every release has an option for this on its command line.
    for (const project of vitest.projects) project.config.includeTaskLocation = true
  }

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
    const report = { testResults, unhandledErrors: this.ignoresUnhandledErrors ? [] : errors.map(text) }
    writeFileSync(process.env.EVALFENCE_VITEST_REPORT, JSON.stringify(report))
  }
}
