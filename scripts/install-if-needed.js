import { execSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
// npm writes this file last, so an install that was cut short does not pass for a whole one.
const needed = ['.package-lock.json', ...Object.keys({ ...dependencies, ...devDependencies })];

if (!needed.every((name) => existsSync(`node_modules/${name}`))) {
  console.log('Installing dependencies. If SQLite has to be compiled, this takes a few minutes.');
  execSync('npm ci --include=dev --no-audit --no-fund', { stdio: 'inherit' });
} else if (!sqliteLoads()) {
  console.log(
    'Rebuilding SQLite for this version of Node. If it has to be compiled, this takes a few minutes.',
  );
  execSync('npm rebuild better-sqlite3', { stdio: 'inherit' });
}

/** Its native part fits one major version of Node. In a process of its own, since a misfit can crash. */
function sqliteLoads() {
  return spawnSync(process.execPath, ['-e', "new (require('better-sqlite3'))(':memory:')"]).status === 0;
}
