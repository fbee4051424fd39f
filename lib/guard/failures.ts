// A `cd` or a change of branch can fail. What follows `&&` may count on it, and what follows `;` or `||` may not.

export class Failures {
  /** It is true after `set -e`. */
  stopsOnError = false;
  #undos: (() => void)[] = [];

  /** `undo` takes back what no longer holds if the present command has failed. */
  ifFailed(undo: () => void): void {
    this.#undos.push(undo);
  }

  /** For what runs only if all before it went well. */
  afterSuccess(work: () => void): void {
    const held = this.#undos.splice(0);
    work();
    this.#undos.unshift(...held);
  }

  /** From here on the line runs whether or not the commands before have failed, unless their failure `endsLine`. */
  settle(endsLine: boolean): void {
    for (const undo of this.#undos.splice(0).reverse()) if (!endsLine) undo();
  }

  /** For what runs in a shell of its own. */
  apart(work: () => void): void {
    const { stopsOnError } = this;
    this.afterSuccess(() => {
      work();
      this.settle(false);
    });
    this.stopsOnError = stopsOnError;
  }
}
