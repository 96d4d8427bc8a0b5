// The linter's rules for the page's scripts and their tests. scripts/lint installs it.
import js from "../build/lint/node_modules/@eslint/js/src/index.js";

export default [{
  files: ["**/*.js", "**/*.mjs"],
  rules: {
    ...js.configs.recommended.rules,
    "no-undef": "off", // the type checker knows the globals
    "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
    "eqeqeq": "error",
    "prefer-const": "error",
    "no-var": "error",
    "no-eval": "error",
    "max-lines": ["error", 400],
    "no-restricted-properties": ["error",
      ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({ property, message: "Names stay text." }))],
  },
}];
