import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const TESTS = ['**/test/**', '**/*.test.ts'];
const CORE = ['packages/core/*/src/**', 'packages/sdk/testing/src/**'];
const AMBIENT = ['Date', 'performance', 'setTimeout', 'setInterval', 'crypto', 'process', 'Buffer'];

export default defineConfig(
  { ignores: ['dist', '.roomkeep'] },
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-undef': 'off' } },
  {
    files: ['{packages,apps}/**/*.{ts,tsx}'],
    ignores: TESTS,
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      'no-restricted-syntax': ['error', { selector: 'PrivateIdentifier', message: 'Write `private`.' }],
    },
  },
  {
    files: CORE,
    ignores: ['packages/sdk/testing/src/servable.ts'],
    rules: {
      'no-restricted-globals': ['error', ...AMBIENT],
      'no-restricted-properties': ['error', { object: 'Math', property: 'random' }],
    },
  },
);
