import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
// npm writes this file last, so an install that was cut short does not pass for a whole one.
const needed = ['.package-lock.json', ...Object.keys({ ...dependencies, ...devDependencies })];

if (!needed.every((name) => existsSync(`node_modules/${name}`))) {
  console.log('Installing dependencies. If SQLite has to be compiled, this takes a few minutes.');
  execSync('npm ci --include=dev --no-audit --no-fund', { stdio: 'inherit' });
}
