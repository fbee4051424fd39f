import { whyText } from "../../messages/card.ts";
import { blocks, lines, section, table } from "../../messages/layout.ts";
import { queueOf } from "../../messages/queue-entries.ts";
import { liveRun, staleLock } from "../../project/lock.ts";
import { count } from "../../rules/amounts.ts";
import { alertsOf } from "../../rules/queue/open-items.ts";
import type { CardView } from "../../rules/state/state.ts";
import { oneLine } from "../../rules/text.ts";
import { command, json } from "../command.ts";
import { sharedProjectHere } from "../here.ts";
import { show } from "../output.ts";

const rows = (views: readonly CardView[]) =>
  table(
    views.map((view) => {
      const { id, state, card } = view;
      const needsReason = ["parked", "blocked", "running"].includes(state);
      return [id, state, needsReason ? `${card.title} (${oneLine(whyText(view), 140)})` : card.title];
    }),
  );

export default command({
  description: "Show the state of every card and wave",
  args: { all: { type: "boolean", description: "List the cards of landed waves too" }, json },
  async run(args) {
    const project = await sharedProjectHere();
    const { repo, state } = project;
    const views = [...state.cards.values()];
    const { alerts } = queueOf(alertsOf(state, staleLock(repo)));
    const document = {
      cards: [
        ...views.map((view) => ({ id: view.id, wave: view.wave, state: view.state, why: whyText(view) })),
        ...state.deleted.map((id) => ({ id, wave: null, state: "abandoned", why: "Its file was deleted." })),
      ],
      waves: state.waves.map(({ wave, state: is, checkpoint }) => ({ wave, state: is, checkpoint })),
      running: liveRun(repo) !== undefined,
      alerts,
    };
    const waves = state.waves.map(({ wave, state: is, cards, checkpoint }) => {
      const title = oneLine(state.facts.plan.waves.get(wave)?.title ?? "");
      const heading = `Wave ${wave}${title && `, ${title}`}: ${is}${checkpoint === "none" ? "" : `, checkpoint ${checkpoint}`}`;
      return () =>
        is === "landed" && !args.all ? `${heading} (${count(cards.length, "card")})` : section(heading, rows(cards));
    });
    show(args.json, document, () =>
      blocks(
        lines(
          document.running && "A run is under way.",
          alerts.map((alert) => `✗ ${alert}`),
        ),
        ...waves.map((text) => text()),
        section("Drafts without a wave", rows(views.filter(({ wave }) => wave === null))),
        state.deleted.length > 0 && `With records but no card file here, so abandoned: ${state.deleted.join(", ")}`,
        views.length === 0 && 'There are no cards yet: forge add "<title>"',
      ),
    );
  },
});
