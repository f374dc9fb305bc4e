import { execSync } from 'node:child_process';

/** Tests run the built command line, as users do. */
export function setup() {
  execSync('npm run --silent build', { stdio: 'inherit' });
}
