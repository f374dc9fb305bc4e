const SPACE = 0x20;
const TAG_OFFSET = 0xe0000;
const UNUSUAL = /[^\t-\r -~]+/g;
const WHITE_SPACE = / [ \t-\r]+|[\t-\r][ \t-\r]*/g;
const INVISIBLE = /[\p{M}\p{Cf}\p{Cc}\p{Default_Ignorable_Code_Point}]/gu;
/** A few signs stand for a whole phrase. They stay as they are, so that text cannot grow without bound. */
const LONGEST_EXPANSION = 4;
const CACHE_ENTRIES = 65_536;

/** Cyrillic, Greek and small capitals that pass for a Latin letter in one case or the other. */
const LOOKALIKES = {
  a: 'аαɑᴀ',
  b: 'вβʙ',
  c: 'сϲᴄ',
  d: 'ԁᴅ',
  e: 'еεᴇ',
  f: 'ꜰ',
  g: 'ɡɢ',
  h: 'нһʜ',
  i: 'іιıɪ',
  j: 'јϳᴊ',
  k: 'кκᴋ',
  l: 'ӏʟ',
  m: 'мᴍ',
  n: 'ոɴ',
  o: 'оοօᴏ',
  p: 'рρᴘ',
  q: 'ԛ',
  r: 'ʀ',
  s: 'ѕꜱ',
  t: 'тτᴛ',
  u: 'υսᴜ',
  v: 'νѵᴠ',
  w: 'ԝᴡ',
  x: 'хχ',
  y: 'уүʏ',
  z: 'ᴢ',
  σ: 'ς',
};
const LETTER_OF = new Map(
  Object.entries(LOOKALIKES).flatMap(([letter, others]) => Array.from(others, (other) => [other, letter])),
);
const cache = new Map<number, string>();

/**
 * The text as a reader takes it in: compatibility forms, tag characters and lookalikes as plain letters,
 * no accents or invisible characters, one space for any white space, and lower case. Fold both sides of a comparison.
 */
export function foldText(text: string): string {
  return text.replace(UNUSUAL, foldRun).toLowerCase().replace(WHITE_SPACE, ' ');
}

function foldRun(run: string): string {
  let folded = '';
  for (const character of run) folded += cachedFold(character.codePointAt(0) ?? 0);
  return folded;
}

function cachedFold(point: number): string {
  let folded = cache.get(point);
  if (folded === undefined) {
    if (cache.size === CACHE_ENTRIES) cache.clear();
    folded = foldCharacter(point);
    cache.set(point, folded);
  }
  return folded;
}

/** One at a time, because normalising a long run of combining marks takes quadratic time. */
function foldCharacter(point: number): string {
  const isTag = point >= TAG_OFFSET + SPACE && point < TAG_OFFSET + 0x7f;
  const character = String.fromCodePoint(isTag ? point - TAG_OFFSET : point);
  if (/[\p{White_Space}\u2800]/u.test(character)) return ' ';
  const plain = character.normalize('NFKD').toLowerCase().replace(INVISIBLE, '').normalize('NFC');
  if (plain.length > LONGEST_EXPANSION) return character;
  return LETTER_OF.get(character.toLowerCase()) ?? LETTER_OF.get(plain) ?? plain;
}
