import { availableParallelism } from "node:os";

const project = (name, include, { exclude = [], ...settings } = {}) => ({
  extends: true,
  test: { name, include, exclude: ["**/node_modules/**", ...exclude], ...settings },
});

export default {
  define: { FORGE_VERSION: '"0.0.0"', FORGE_BUILD: '"test"' },
  test: {
    testTimeout: 120_000,
    hookTimeout: 300_000,
    // The tests mostly wait for child processes.
    maxWorkers: 2 * availableParallelism(),
    tags: [{ name: "slow", description: "Slow by nature, and left to npm run test:slow." }],
    isolate: false,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 50 } },
    projects: [
      project("main", ["test/**/*.test.js"], { exclude: ["test/agents/**", "test/outside/**"] }),
      project("agents", ["test/agents/*.test.js"]),
      // Real builds and installs run side by side here.
      project("outside", ["test/outside/*.test.js"], { testTimeout: 600_000 }),
    ],
  },
};
