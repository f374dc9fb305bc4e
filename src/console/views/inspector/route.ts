export type Direction = 'LR' | 'TB';

/** `x` and `y` are its centre. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const TURN_DISTANCE = 16;
const CORNER_RADIUS = 8;
const PORT_INSET = 16;
const ARROWHEAD = { length: 7, halfWidth: 4 };

/**
 * SVG paths for a right-angled arrow that runs through its label. It turns only beside its two states,
 * in the gaps between ranks, where no label stands.
 */
export function routeThrough(
  source: Box,
  label: Box,
  target: Box,
  everyBox: Box[],
  direction: Direction,
): { line: string; arrowhead: string } {
  // The route is worked out from left to right, and mirrored in the diagonal for a chart that runs down.
  const upright = (box: Box): Box =>
    direction === 'LR' ? box : { x: box.y, y: box.x, width: box.height, height: box.width };
  const point = (x: number, y: number): string => (direction === 'LR' ? `${x} ${y}` : `${y} ${x}`);

  function halfRankWidth({ x }: Box): number {
    const rank = everyBox.map(upright).filter((box) => box.x === x);
    return Math.max(...rank.map(({ width }) => width)) / 2;
  }

  function sidestep(x: number, fromY: number, toY: number): string {
    const radius = Math.min(CORNER_RADIUS, Math.abs(toY - fromY) / 2);
    const bend = Math.sign(toY - fromY) * radius;
    return [
      `L${point(x - radius, fromY)} Q${point(x, fromY)} ${point(x, fromY + bend)}`,
      `L${point(x, toY - bend)} Q${point(x, toY)} ${point(x + radius, toY)}`,
    ].join(' ');
  }

  const [from, to, lane] = [upright(source), upright(target), upright(label).y];
  const [startX, startY] = [from.x + from.width / 2, portOf(from, lane)];
  const [tipX, tipY] = [to.x - to.width / 2 - 1, portOf(to, lane)];
  const baseX = tipX - ARROWHEAD.length;
  return {
    line: [
      `M${point(startX, startY)}`,
      sidestep(from.x + halfRankWidth(from) + TURN_DISTANCE, startY, lane),
      sidestep(to.x - halfRankWidth(to) - TURN_DISTANCE, lane, tipY),
      `L${point(baseX, tipY)}`,
    ].join(' '),
    arrowhead: `M${point(tipX, tipY)} L${point(baseX, tipY - ARROWHEAD.halfWidth)} L${point(baseX, tipY + ARROWHEAD.halfWidth)}Z`,
  };
}

/** The place on a state's side that is nearest to the lane. */
function portOf({ y, height }: Box, lane: number): number {
  const reach = height / 2 - PORT_INSET;
  return Math.min(Math.max(lane, y - reach), y + reach);
}
