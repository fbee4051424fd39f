export interface Problem {
  problem: string;
  cure: string;
  file?: string;
  line?: number;
  /** Where in the file's YAML the problem is, when the line has yet to be looked up. */
  field?: (string | number)[];
}

/** An expected "no". It is shown without a stack trace, and exits 2. */
export class Refusal extends Error {
  readonly problems: Problem[];

  constructor(problems: Problem | Problem[]) {
    const all = [problems].flat();
    super(all.map(({ file, problem }) => (file ? `${file}: ${problem}` : problem)).join("\n"));
    this.problems = all;
  }
}

export function refuse(problem: string, cure: string): never {
  throw new Refusal({ problem, cure });
}

export function refuseAny(problems: Problem[]): void {
  if (problems.length > 0) throw new Refusal(problems);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
