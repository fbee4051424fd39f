// What a card's agents and commands have done.
import { useLayoutEffect, useRef } from "preact/hooks";
import { useLog } from "./source.ts";

/** It follows the end while the reader is there, and stays put once they have scrolled up or selected something. */
export function Log({ card, isLive }: { card: string; isLive: boolean }) {
  const parts = useLog(card, isLive);
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isLive && isAtEnd.current && getSelection()?.isCollapsed) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [parts]);
  const notePlace = ({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: { currentTarget: HTMLElement }) => {
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < 8;
  };
  return (
    // biome-ignore lint/a11y: A region that scrolls has to be reachable by the keyboard.
    <div class="output log" ref={box} onScroll={notePlace} tabIndex={0} role="group" aria-label={`The log of ${card}`}>
      {parts?.length === 0 && "There is no log of this card on this machine."}
      {parts?.map(({ id, heading, text }) => (
        <div key={id}>
          <b>{heading}</b>
          {text.split("\n").map((line) => (
            <div>{line}</div>
          ))}
        </div>
      ))}
    </div>
  );
}
