// The table of each game, by the game's name.

import { TablePass } from "./pass_123.js";
import { Table1234 } from "./thai_1234.js";

export const TABLES = { 1234: Table1234, "123pass": TablePass };
