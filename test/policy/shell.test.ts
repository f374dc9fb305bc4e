import { expect, test } from 'vitest';
import { policyFrom, verdictFor } from './verdict-for.js';

const ALLOW = 'git, npm, ls, cat, echo, cd, grep, wc, env, nohup, xargs, timeout, find, bash, command, eval';
const ruleOf = (shell) => `- name: t\n  args:\n    command: {shell: ${shell}}`;
const judge = (command, shell = `{allow: [${ALLOW}], deny: [rm, npm publish, git push, git reset --hard]}`) =>
  verdictFor(ruleOf(shell), JSON.stringify({ command }));
const lines = (text) => text.trim().split('\n');

test.each([
  ...lines(`
git commit -m "a && b"
git commit -m 'rm -rf $(x)'
git -C x commit -m push
git log --oneline | grep rm | wc -l
cd x && npm test 2>&1 >/dev/null
(ls; { ls *.ts; }) &>/dev/null
for f in a b; do wc -l "$f"; done
if [[ -f a ]]; then cat < a; fi
echo "$(git rev-parse HEAD)" $((1 + 2)) # rm
time timeout -k 1 5 npm test
find . -name '*.ts' -exec grep -l x {} +
ls | xargs -n1 -I{} wc -l {}
command -v rm
bash -lc 'git status'
git show HEAD@{1}`),
  `git commit -m "$(cat <<'EOF'\nDon't (ever) rm \`x\`\n\n$(rm x)\nEOF\n)"`,
])('%s is allowed', (command) => expect(judge(command).decision).toBe('allow'));

test.each([
  ...lines(String.raw`
git status && rm -rf build
nohup npm publish
unlisted; rm x > out
(ls | { rm x; })
f() { rm x; }
while ls; do rm x; done
case a in a) rm x;; esac
echo "$(echo $(rm x))"
cat <(rm x)
A=$(rm x) ls
echo $((1 + $(rm x)))
r\m x
'r'"m" x
$'\x72m' x
/bin/RM x
$BIN/rm x
env -u A -i B=1 rm x
env -S 'rm x'
sudo -Eu root -- nice -n 5 timeout --signal KILL 5 rm x
ls | xargs -0 -n 1 rm
/usr/bin/time -p command exec -a ls rm x
eval 'ls;' rm x
find . -exec ls {} \; -execdir rm {} +
bash -euo pipefail -c "sh -c 'rm x'"
bash -c "rm $x"
bash <<< 'rm x'
trap 'rm x' EXIT
git -C x -c a=b push
git -C "$d" push
npm --silent publish
git reset HEAD~1 --hard`),
  'ls\nrm x',
  'r\\\nm x',
  'echo `rm x`',
  `echo \${a:-$(rm x)}`,
  'cat <<EOF\n$(rm x)\nEOF',
  "bash <<'EOF'\nrm x\nEOF",
])('%s is refused outright', (command) =>
  expect(judge(command)).toMatchObject({ decision: 'deny', rule: 'args.command' }),
);

test.each([
  ...lines(`
ls | sort
gitk
./git status
/tmp/git status
sudo ls
$CMD x
{r,}m x
/bin/r? x
/bin/r[m] x
git $(echo push)
git pu{s,}h
git reset $MODE
echo push | xargs git
ls | xargs -I@ bash -c 'echo @'
find . $ACTION
echo ls | bash
bash <(echo ls)
eval "$x"
env --unknown ls
PATH=/tmp ls
env PATH=/tmp ls
for PATH in /tmp; do ls; done
ls() { echo; }
echo $((x))
[[ 'a[$(x)]' -eq 1 ]]
ls > out
ls >& out
{ ls; } >> out
cat <> out
cat < /dev/tcp/host/80
echo "open
echo $(if)`),
  `echo \${x@P}`,
  'bash <<EOF\necho \\$(sort)\nEOF',
])('%s is a mismatch', (command) => expect(judge(command).decision).toBe('ask'));

test('a mismatch goes to a human, and its stored reason holds nothing of the command', () => {
  for (const command of ['hunter2', 'ls > hunter2', 'git $hunter2', 'hunter2 "']) {
    const { decision, reason, checks } = judge(command);
    expect(decision).toBe('ask');
    expect(JSON.stringify([reason, checks])).not.toContain('hunter2');
  }
  expect(judge('ls; rm hunter2').reason).not.toContain('hunter2');
  expect(judge('ls; rm hunter2').liveReason).toContain('rm hunter2');
});

test('an entry is whole leading words, and short flags are denied in any order', () => {
  expect(judge('git status -s', '{allow: [git status]}').decision).toBe('allow');
  expect(judge('git statuses', '{allow: [git status]}').decision).toBe('ask');
  expect(judge('git -c a=b status', '{allow: [git status]}').decision).toBe('ask');
  expect(judge('rm -f x -r', '{deny: [rm -rf]}').decision).toBe('deny');
  expect(judge('rm -f x', '{deny: [rm -rf]}').decision).toBe('allow');
});

test('an exception asks, however its flag is spelled, and only for its own command', () => {
  const decide = (command) =>
    judge(command, '{allow: [sed, grep], except: [sed -i, sed --in-place]}').decision;
  for (const command of ["sed 's|a|b|' -Ei.bak f", 'sed --in-pl=.bak p f', 'sed "-"i p f'])
    expect(decide(command)).toBe('ask');
  for (const command of ['sed p f && grep -i x f', 'sed -n p -- "$f"']) expect(decide(command)).toBe('allow');
});

test('a list is the words of one command', () => {
  expect(judge(['echo', '$(rm x); rm y']).decision).toBe('allow');
  expect(judge(['bash', '-lc', 'ls && rm x']).decision).toBe('deny');
  expect(judge(['rm', 1]).decision).toBe('deny');
});

test.each([
  ['length', 'ls;'.repeat(30_000)],
  ['substitutions', `${'echo $('.repeat(20)}ls${')'.repeat(20)}`],
  ['heredocs', `cat ${'<<a '.repeat(300)}`],
  ['wrappers', `${'env '.repeat(20)}ls`],
  ['groups', `${'{ '.repeat(200)}ls${'; }'.repeat(200)}`],
])('a command past the limit of %s is refused', (_, command) =>
  expect(judge(command)).toMatchObject({ decision: 'deny', reason: expect.stringContaining('limit') }),
);

test('an entry that could never match is a config error', () => {
  expect(() => policyFrom(ruleOf('{deny: ["rm *"]}'))).toThrow('leading words');
  expect(() => policyFrom(ruleOf('{}'))).toThrow('needs `allow` or `deny`');
});
