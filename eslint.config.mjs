import js from "@eslint/js";
import globals from "globals";

// These are older than the linter, and are left as they were written.
const OLDER = "api art cards dom guide hand lobby main motion panels record seats tab table".split(" ");
const OLDER_GAMES = "beat index pass_123 pile thai_1234".split(" ");

export default [
  { ignores: [...OLDER, ...OLDER_GAMES.map((name) => `games/${name}`)].map((name) => `**/static/js/${name}.js`) },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
];
