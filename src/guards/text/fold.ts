const SPACE = 0x20;
const TAG_OFFSET = 0xe0000;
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
  let units = new Uint16Array(text.length + 1);
  let length = 0;
  function put(unit: number): void {
    if (unit === SPACE && length > 0 && units[length - 1] === SPACE) return;
    if (length === units.length) {
      const larger = new Uint16Array(length * 2);
      larger.set(units);
      units = larger;
    }
    units[length++] = unit;
  }

  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit >= SPACE && unit < 0x7f) put(unit >= 0x41 && unit <= 0x5a ? unit + 0x20 : unit);
    else if (unit >= 0x09 && unit <= 0x0d) put(SPACE);
    else {
      const point = text.codePointAt(at) ?? unit;
      if (point > 0xffff) at++;
      const folded = cachedFold(point);
      for (let index = 0; index < folded.length; index++) put(folded.charCodeAt(index));
    }
  }
  return Buffer.from(units.buffer, units.byteOffset, length * 2).toString('utf16le');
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
