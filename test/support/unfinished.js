/** When a test's process dies, vitest does not say which test it was running. This reporter does. */
export default class Unfinished {
  onTestRunEnd(modules, _errors, reason) {
    if (reason === 'interrupted') return;
    for (const module of modules) {
      const [test] = module.children.allTests('pending');
      if (test) console.error(`Did not finish: ${module.relativeModuleId} > ${test.fullName}`);
    }
  }
}
