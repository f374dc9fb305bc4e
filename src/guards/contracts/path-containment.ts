import { posix } from 'node:path';
import { Type } from '@sinclair/typebox';
import { checked, mapping } from '../../wire/fields.js';
import { isUnder, resolvePath } from '../text/paths.js';
import { ARGUMENT, argumentCheck, listOf, predicate, trimmedText } from './predicate.js';

const Folder = checked(trimmedText(32_768), (path) =>
  /^\/(?!\/)[^\\\p{Cc}]*$/u.test(path)
    ? []
    : [{ message: 'must be an absolute POSIX path such as /srv/app' }],
);

export const pathContainment = predicate({
  description: 'The argument is a path at or below one of these folders.',
  options: mapping({
    ...ARGUMENT,
    allowedRoots: listOf(Folder, 'Absolute folders.'),
    basePath: Type.Optional({ ...Folder, description: 'The folder that relative paths start from.' }),
  }),
  compile({ allowedRoots, basePath, ...subject }) {
    const roots = allowedRoots.map((root) => posix.resolve(root));
    const flawFrom = (text: string, base: string | undefined): string | undefined => {
      const resolved = resolvePath(text, base);
      if ('flaw' in resolved) return resolved.flaw;
      return roots.some((root) => isUnder(resolved.path, root)) ? undefined : 'is outside the allowed roots';
    };
    return argumentCheck(subject, (value, { cwd }) => {
      if (typeof value !== 'string') return 'is not text';
      if (!value.startsWith('/') && !basePath) return 'is not an absolute path, and there is no `basePath`';
      // The tool may start from either folder, so the path must hold from both.
      return flawFrom(value, basePath) ?? (cwd ? flawFrom(value, cwd) : undefined);
    });
  },
});
