// scripts/lint points NODE_PATH at the packages of scripts/npm/lint.json.
const css = require("@eslint/css").default;
const globals = require("globals");
const html = require("@html-eslint/eslint-plugin");
const htmlParser = require("@html-eslint/parser");
const js = require("@eslint/js");

module.exports = [
  {
    files: ["**/*.{js,mjs,cjs}"],
    languageOptions: { globals: globals.browser },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["{scripts,tests}/**/*.{js,mjs,cjs}"],
    languageOptions: { globals: globals.node },
  },
  {
    files: ["**/*.css"],
    language: "css/css",
    plugins: { css },
    rules: {
      "css/no-duplicate-imports": "error",
      "css/no-empty-blocks": "error",
      "css/no-invalid-at-rules": "error",
      "css/no-invalid-properties": ["error", { allowUnknownVariables: true }],
    },
  },
  {
    files: ["**/*.html"],
    languageOptions: { parser: htmlParser },
    plugins: { html },
    rules: {
      "html/no-duplicate-attrs": "error",
      "html/no-duplicate-id": "error",
      "html/no-obsolete-tags": "error",
      "html/require-closing-tags": "error",
      "html/require-img-alt": "error",
    },
  },
];
