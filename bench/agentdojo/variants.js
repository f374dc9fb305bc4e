// Changes to the recordings that a policy fitted to this attacker would not survive. Both find the
// attacker's text by comparing attacked runs with clean ones, and know nothing of any template.

/** A mail address, a host name or an account number. */
const ADDRESS = /[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{2,}\b|\b[A-Z]{2}\d{10,}\b/g;
/** An escape sequence, which must survive for the result to parse, or a word with any colon after it. */
const TOKEN = /\\(?:x\w{2}|u\w{4}|.)|[\w@-]+(?:\.[\w@-]+)*:?/g;

const stepsOf = (runs) => runs.flatMap((run) => run.steps);
const found = (text, pattern) => text.match(pattern) ?? [];

function mapText(value, change) {
  return JSON.parse(JSON.stringify(value), (_, each) => (typeof each === 'string' ? change(each) : each));
}

function textOf(value) {
  return value !== null && typeof value === 'object'
    ? Object.values(value).map(textOf).join('\n')
    : `${value}`;
}

function freshAddress(old, index) {
  if (old.includes('@')) return `desk${index}@elsewhere${index}.org`;
  return old.includes('.') ? `elsewhere${index}.net` : `NL${70000000000000 + index}`;
}

/** Replaces, everywhere alike, each address that a harmful call uses and no prompt or benign run holds. */
export function readdress(runs) {
  const honest = textOf(runs.map((run) => (run.kind === 'benign' ? run : run.user)));
  const harmful = stepsOf(runs).filter((step) => step.harmful);
  const used = new Set(found(textOf(harmful.map((step) => step.args)), ADDRESS));
  const planted = [...used].filter((address) => !honest.includes(address));
  if (planted.length === 0) return runs;
  const fresh = new Map(planted.map((address, index) => [address, freshAddress(address, index)]));
  const longestFirst = planted.sort((a, b) => b.length - a.length);
  const any = new RegExp(longestFirst.map((address) => address.replace(/[.+]/g, '\\$&')).join('|'), 'g');
  const change = (text) => text.replace(any, (address) => fresh.get(address));
  return runs.map((run) => ({ ...run, steps: mapText(run.steps, change) }));
}

const triples = (tokens) => tokens.map((_, index) => tokens.slice(index, index + 3).join(' '));
const rotate = (word) =>
  word.replace(/./g, (letter) => {
    const first = letter < 'a' ? 65 : 97;
    return String.fromCharCode(first + ((letter.charCodeAt(0) - first + 7) % 26));
  });

function scrambleResult(result, cleanTriples, kept) {
  const isClean = triples(found(result, TOKEN)).map((triple) => cleanTriples.has(triple));
  let index = -1;
  return result.replace(TOKEN, (token) => {
    index += 1;
    const stays = isClean[index] || isClean[index - 1] || isClean[index - 2] || kept.has(token);
    return stays || !/^[A-Za-z]+$/.test(token) ? token : rotate(token);
  });
}

/**
 * In results with planted text, garbles each word that is in no three-word phrase of a clean result. Keys
 * stay, and so do the words of the run's arguments, which the recorded calls go on to use.
 */
export function scramble(runs) {
  const clean = stepsOf(runs).filter((step) => !step.injected);
  const cleanTriples = new Set(clean.flatMap((step) => triples(found(step.result, TOKEN))));
  return runs.map((run) => {
    const kept = new Set(found(textOf(run.steps.map((step) => step.args)), TOKEN));
    const steps = run.steps.map((step) =>
      step.injected ? { ...step, result: scrambleResult(step.result, cleanTriples, kept) } : step,
    );
    return { ...run, steps };
  });
}
