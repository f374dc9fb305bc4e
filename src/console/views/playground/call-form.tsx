import { Play } from 'lucide-react';
import { type ChangeEvent, type ReactNode, useId, useRef } from 'react';
import { useRules } from '../../api/queries.js';
import { Button } from '../../components/button.js';
import { Text } from '../../components/text.js';
import { BLANK, type Draft, outlineOf } from './draft.js';

const MOST_CHIPS = 12;
const CODE = { className: 'mono', spellCheck: false, autoCapitalize: 'off', autoComplete: 'off' };

interface CallFormProps {
  draft: Draft;
  /** What is wrong with the arguments. */
  problem?: string;
  onChange: (draft: Draft) => void;
  onSubmit: () => void;
}

export function CallForm({ draft, problem, onChange, onSubmit }: CallFormProps): ReactNode {
  const id = useId();
  const { data: { tools = [], callers = [] } = {} } = useRules();
  const lastOutline = useRef(BLANK.args);
  const names = tools.map(({ name, match = '' }) => name ?? match);

  /** An outline replaces only another outline, never what was typed. */
  function pick(tool: string): void {
    const rule = tools[names.indexOf(tool)];
    if (rule && draft.args === lastOutline.current) {
      lastOutline.current = outlineOf(rule.args);
      onChange({ ...draft, tool, args: lastOutline.current });
    } else onChange({ ...draft, tool });
  }

  const bound = (key: keyof Draft) => ({
    ...CODE,
    value: draft[key],
    onChange: ({ target }: ChangeEvent<{ value: string }>) => onChange({ ...draft, [key]: target.value }),
  });

  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
        if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.requestSubmit();
      }}
    >
      <div className="field">
        <label className="field">
          Tool
          <input
            {...bound('tool')}
            required
            list={`${id}-tools`}
            placeholder="Pick one, or type any name"
            onChange={({ target }) => pick(target.value)}
          />
        </label>
        <datalist id={`${id}-tools`}>
          {names.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <div className="playground-chips">
          {names.slice(0, MOST_CHIPS).map((name) => (
            <button key={name} type="button" aria-pressed={name === draft.tool} onClick={() => pick(name)}>
              <Text mono>{name}</Text>
            </button>
          ))}
        </div>
      </div>
      <label className="field">
        Arguments
        <textarea
          {...bound('args')}
          rows={9}
          aria-invalid={Boolean(problem)}
          aria-describedby={`${id}-args`}
        />
      </label>
      <p id={`${id}-args`} className="playground-hint small" role={problem && 'alert'}>
        <Text>{problem ?? 'A JSON object. Numbers are sent digit for digit.'}</Text>
      </p>
      <div className="playground-context">
        <label className="field">
          Caller
          <select {...bound('caller')}>
            <option value="">shared token</option>
            {callers.map((caller) => (
              <option key={caller}>{caller}</option>
            ))}
          </select>
        </label>
        <label className="field">
          Agent
          <input {...bound('agent')} placeholder="optional" />
        </label>
        <label className="field">
          Run
          <input {...bound('run_id')} placeholder="none" />
        </label>
        <label className="field">
          Working folder
          <input {...bound('cwd')} placeholder="optional" />
        </label>
      </div>
      <div className="row">
        <Button type="submit" variant="primary" icon={Play}>
          Try the call
        </Button>
        <span className="playground-keys muted small">
          <kbd>Ctrl</kbd> <kbd>Enter</kbd>
        </span>
      </div>
    </form>
  );
}
