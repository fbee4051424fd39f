import { unique } from "../../rules/lists.ts";
import type { Destination, Route } from "../../rules/network.ts";
import { isLoopback, loopbackPorts } from "../../rules/network.ts";

// A child's network, as plain data, so that it can be handed to a call's wrapper.

export interface NetworkPlan {
  /** Its loopback is its own. Otherwise it is the machine's, as on macOS, and `ports` has nothing to do. */
  isPrivate: boolean;
  /** What the proxy passes. Without this there is no proxy. */
  routes?: Route[];
  /** Services on the machine's loopback, which appear inside under the same port. */
  ports: number[];
  /** The config has `sandbox.hosts`, so not even an unknown provider is a reason to reach every public host. */
  hasOwnList?: boolean;
  /** For `forge doctor`: what is not listed is noted, and let through. These ports are brought in too. */
  survey?: { ports: number[] };
}

/** For an agent whose provider forge does not know. */
export const ANY_PUBLIC: Route = { host: "*" };

/** Is told of each destination that a child has asked for, and that is not listed. */
export type NoteUnlisted = (destination: Destination) => void;

/** Adds routes to a network that has a way out. One that leads to the machine's loopback brings its port in. */
export function withRoutes(plan: NetworkPlan, routes: readonly Route[]): NetworkPlan {
  if (!plan.routes) return plan;
  const outer = routes.filter(({ host }) => !isLoopback(host) && !(host === ANY_PUBLIC.host && plan.hasOwnList));
  return { ...plan, routes: [...plan.routes, ...outer], ports: unique([...plan.ports, ...loopbackPorts(routes)]) };
}
