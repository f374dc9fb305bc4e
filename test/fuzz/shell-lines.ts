/** Command lines around the stubs `ok` and `no`. In a form, S stands for a script and W for a word. */
import fc from 'fast-check';
import { mutated } from './texts.js';

/** `¤` is a dollar sign and `´` a backtick, which a template would take for its own, and `¶` a line break. */
const forms = ({ raw: [text] }: TemplateStringsArray) =>
  text
    .trim()
    .split(/\s{2,}|\n/)
    .map((form) =>
      form.replaceAll('¤', '$').replaceAll('´', '`').replaceAll('¶', '\n').replaceAll('→', '\t'),
    );

const COMMANDS = forms`
ok W    ok W W    echo W    W W    printf W W    printf W W W    test W W    [ W W ]    [ W W W ]    cd W
eval W    eval W W    command W W    builtin W W    exec W    exec -a W W    trap W EXIT    trap W W
ok <W    ok <<<W    ok >&W    ok <&W    ok 2>&1 W    ok # W    ok W#W    x=W ok
[[ W ]]    [[ W == W ]]    [[ W =~ W ]]    [[ W -eq W ]]    [[ -n W && W ]]    ((W))
ok <<E¶W¶E    ok <<'E'¶W¶E    ok <<-E¶→W¶→E    ok <<\E¶W¶E    ok <<W¶W¶W¶W    ok <<E <<'F'¶W¶E¶W¶F
ok <<E¶E\¶¶W¶E    ok <<E¶a\¶E¶W¶E    ok <<''¶W¶¶W`;

const COMPOUNDS = forms`
S; S    S¶S    S && S    S || S    S | S    S |& S    S & S    (S)    { S; }    ! S    time S    time -p S
((S) )    if S; then S; fi    for x in W; do S; done    for x in W W; { S; }    until ok; do S; done
case W in W) S;; esac    case W in (W|*) S;& esac    ok W; S`;

const PLAIN_WORDS = forms`
ok    no    a    x    E    1    -v    --    -    %s    %n    PATH    ¤x    "¤x"    ¤_    "¤@"    *    =    n\o    ''    ¤'\x6eo'
¤(no)    ´no´    '¤(no)'    '´no´'    'a[¤(no)]'    '-v a[¤(no)]'    \¤(no)    <(no)    ';no'    {-v,}    -{v,}`;

const WORDS = forms`
WW    "W"    'W'    ¤'W'    ¤"W"    \W    W\¶W    {W,W}    [W]    @(W)    a[W]    a=(W)
¤(S)    "¤(S)"    ´S´    "´S´"    <(S)    >(S)    'S'    "S"    ¤((S) )    ¤(S¶)    ¤((W))    ¤[W]
¤{x:-W}    "¤{x:-W}"    "¤{x-'W'}"    ¤{_+W}    ¤{x?W}    ¤{_#W}    "¤{_%W}"    ¤{_^W}    ¤{_:W}    ¤{x[W]}    ¤{#x[W]}    ¤{W}`;

const PIECES = [...'\'"`\\$(){}[]#;&|<>!-= \t\r\n', '\\\n', '$(', '${', ' no ', ';no', '\nno\n', '\nE\n'];

function filledIn(templates: string[], depth: number): fc.Arbitrary<string> {
  const holes = { S: script(depth), W: word(depth) };
  const fill = (form: string) =>
    fc.tuple(...form.split(/([SW])/).map((part) => holes[part] ?? fc.constant(part)));
  return fc.oneof(...templates.map(fill)).map((parts) => parts.join(''));
}

const word = fc.memo((depth) => {
  const plain = fc.constantFrom(...PLAIN_WORDS);
  return depth <= 1 ? plain : fc.oneof(plain, filledIn(WORDS, depth - 1));
});

const script = fc.memo((depth) => {
  if (depth <= 1) return fc.constantFrom('ok', 'ok', 'echo -v', 'no');
  const command = { arbitrary: filledIn(COMMANDS, depth - 1), weight: 2 };
  return fc.oneof(script(1), command, filledIn(COMPOUNDS, depth - 1));
});

const wellFormed = fc.oneof(filledIn(COMMANDS, 2), filledIn(COMMANDS, 3), filledIn(COMPOUNDS, 3));

export const lines = fc.noBias(fc.oneof(wellFormed, mutated(wellFormed, PIECES)));
