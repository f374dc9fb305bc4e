import { Search as SearchIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { setParameters } from '../../api/address.js';
import { Button } from '../../components/button.js';
import { DECISION_TONES } from './decision-badge.js';
import type { Search } from './use-receipts.js';

export function SearchForm({ search, onRepeat }: { search: Search; onRepeat: () => void }): ReactNode {
  const [draft, setDraft] = useState({ over: search.q, text: search.q });
  if (draft.over !== search.q) setDraft({ over: search.q, text: search.q });

  function find(text: string, decision: string): void {
    const q = text.trim();
    if (q === search.q && decision === search.decision && !search.before) onRepeat();
    else setParameters({ q, decision, before: undefined });
  }
  return (
    <search>
      <form
        className="receipt-search"
        onSubmit={(event) => {
          event.preventDefault();
          find(draft.text, search.decision);
        }}
      >
        <input
          type="search"
          aria-label="Search receipts"
          placeholder="Tool, agent, run, action id, rule or reason"
          value={draft.text}
          onChange={({ target: { value } }) => {
            setDraft({ ...draft, text: value });
            if (value === '') find('', search.decision);
          }}
        />
        <select
          aria-label="Decision"
          value={search.decision}
          onChange={({ target }) => find(draft.text, target.value)}
        >
          <option value="">All decisions</option>
          {Object.keys(DECISION_TONES).map((decision) => (
            <option key={decision}>{decision}</option>
          ))}
        </select>
        <Button type="submit" icon={SearchIcon}>
          Search
        </Button>
      </form>
    </search>
  );
}
