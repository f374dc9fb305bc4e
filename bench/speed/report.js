import { spreadOf } from './statistics.js';

/** A ratio is taken within each round, so that a slow minute of the machine falls on both of its sides. */
export function summarize({ name, of, against, atLeast, atMost }, outcomes) {
  const figuresAt = (path) => {
    const [trial, figure] = path.split('.');
    return outcomes[trial].map((outcome) => outcome[figure]);
  };
  const [ours, theirs] = [figuresAt(of), against && figuresAt(against)];
  const ratio = theirs && spreadOf(ours.map((figure, round) => figure / theirs[round]));
  const { median } = ratio ?? spreadOf(ours);
  const hasTarget = atLeast !== undefined || atMost !== undefined;
  const isMet = hasTarget ? median >= (atLeast ?? 0) && median <= (atMost ?? Infinity) : undefined;
  return { name, value: spreadOf(ours), against: theirs && spreadOf(theirs), ratio, atLeast, atMost, isMet };
}

export function printReport({ rows, settings, machine }) {
  const lines = [
    ['Measure : compared with', 'Median (range)', 'Compared with', 'Ratio', 'Target', ''],
    ...rows.map(({ name, value, against, ratio, atLeast, atMost, isMet }) => [
      name,
      ...[value, against, ratio].map(spreadText),
      (atLeast && `>= ${atLeast}`) ?? (atMost && `<= ${atMost}`) ?? '',
      { true: 'met', false: 'MISSED' }[isMet] ?? '',
    ]),
  ];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const padded = (cell, column) => cell.padEnd(widths[column]);
  for (const line of lines) console.log(line.map(padded).join('  ').trimEnd());

  const { rounds, seconds, warmUp, profile } = settings;
  const { cpu, cores, memoryGb, system, load, fsyncMs, versions } = machine;
  console.log(`\n${rounds} round(s) of ${seconds} s after ${warmUp} s of warm-up`);
  console.log(`${cpu}, ${cores} cores, ${memoryGb} GB, ${system}`);
  console.log(
    `fsync ${numberText(fsyncMs)} ms, load ${load.toFixed(1)} at the start; ${versions.join(', ')}`,
  );
  if (profile) console.log(`The profiler slowed the gate. Its profiles are in ${profile}`);
}

function spreadText(spread) {
  if (!spread) return '';
  const [median, min, max] = [spread.median, spread.min, spread.max].map(numberText);
  return min === max ? median : `${median} (${min}-${max})`;
}

function numberText(number) {
  return number.toLocaleString(
    'en',
    number < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );
}
