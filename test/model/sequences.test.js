/** @module-tag slow */
// Random sequences of what people and machines do, on real repositories. FORGE_MODEL_STEPS asks for a long run, and
// FORGE_MODEL_SEED for other sequences. A failure prints its seed and all that was typed.
import fc from "fast-check";
import { expect, test } from "vitest";
import { expectQueueToLeadOut, Model } from "./promises.js";
import { steps } from "./steps.js";
import { Team } from "./team.js";

const STEPS = Number(process.env.FORGE_MODEL_STEPS ?? 60);
const FIRST_SEED = Number(process.env.FORGE_MODEL_SEED ?? 1);

const settings = fc.noBias(fc.record({ sharesCards: fc.boolean(), autoMerge: fc.boolean() }));
const sequences = fc.noBias(fc.commands(steps, { maxCommands: 50, size: "max" }));

/** Returns how many steps it took. */
async function play(seed) {
  const model = new Model();
  const property = fc.asyncProperty(settings, sequences, async (chosen, commands) => {
    const team = await Team.create(chosen);
    try {
      await fc.asyncModelRun(() => ({ model, real: team }), commands);
      await expectQueueToLeadOut(model, team);
    } catch (error) {
      throw new Error(`Seed ${seed}, in ${team.me.root}: ${error.message}\n\n${team.transcript.join("\n")}`, {
        cause: error,
      });
    } finally {
      team.close();
    }
  });
  const { errorInstance } = await fc.check(property, { seed, numRuns: 1, endOnFailure: true });
  if (errorInstance) console.error(errorInstance);
  expect.soft(errorInstance?.message.split("\n")[0]).toBeUndefined();
  return model.steps;
}

test("whatever people do, all views agree, paid work is kept, and the queue leads out", { timeout: 0 }, async () => {
  let taken = 0;
  let seed = FIRST_SEED;
  while (taken < STEPS) taken += await play(seed++);

  console.log(`${taken} steps, with the seeds ${FIRST_SEED} to ${seed - 1}`);
});
