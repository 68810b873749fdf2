import js from "@eslint/js";
import globals from "globals";

// These are older than the linter, and are left as they were written.
const OLDER = "art cards dom guide hand motion record seats".split(" ");

export default [
  { ignores: [...OLDER.map((name) => `**/static/js/${name}.js`), "**/pass_123/static/{beat,pile}.js", "**/thai_1234/static/table.js"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
];
