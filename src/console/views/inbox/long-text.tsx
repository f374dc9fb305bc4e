import { ChevronsDown } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { visible, visibleLines } from '../../../wire/visible.js';
import { Button } from '../../components/button.js';

const FIRST_LENGTH = 800;
const GROWTH = 16;
/** Beyond this many, hidden characters are still escaped, but no longer highlighted. */
const MOST_MARKS = 1000;
const UNUSUAL = /[^\n -~]/gu;

/** A value that a person approves. What is folded away is always announced, and can always be unfolded. */
export function LongText({ text, className }: { text: string; className?: string }): ReactNode {
  const [length, setLength] = useState(FIRST_LENGTH);
  const splitsPair = (text.codePointAt(length - 1) ?? 0) > 0xffff;
  const shown = text.slice(0, splitsPair ? length + 1 : length);
  const left = text.length - shown.length;
  return (
    <>
      <bdi dir="ltr" className={`text mono ${className ?? ''}`}>
        {withMarks(shown)}
      </bdi>
      {left > 0 && (
        <More onClick={() => setLength(length * GROWTH)}>
          Show more: {left.toLocaleString('en')} characters left
        </More>
      )}
    </>
  );
}

export function More({ onClick, children }: { onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <div className="args-more">
      <Button size="small" icon={ChevronsDown} onClick={onClick}>
        {children}
      </Button>
    </div>
  );
}

/** Highlights the escapes of hidden characters, to tell them from escapes that the agent typed out. */
function withMarks(text: string): ReactNode[] {
  const parts: ReactNode[] = [];
  let at = 0;
  for (const { 0: character, index } of text.matchAll(UNUSUAL)) {
    if (parts.length === 2 * MOST_MARKS) break;
    const escaped = visible(character);
    if (escaped === character) continue;
    const mark =
      character === '\t' ? (
        <span key={index} className="args-tab">
          {character}
        </span>
      ) : (
        <mark key={index} title="An invisible character">
          {escaped}
        </mark>
      );
    parts.push(text.slice(at, index), mark);
    at = index + character.length;
  }
  return [...parts, visibleLines(text.slice(at))];
}
