import js from "@eslint/js";
import globals from "globals";

// These are older than the linter, and are left as they were written.
const OLDER = "api art cards dom guide hand lobby main motion panels record seats tab table".split(" ");

export default [
  { ignores: [...OLDER.map((name) => `**/static/js/${name}.js`), "**/games/*/static/{beat,pile,table}.js"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
];
