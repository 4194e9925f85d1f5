import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["pipeline/pages/vendor"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error" } },
];
