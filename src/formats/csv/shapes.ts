/** Gives each column of a CSV table one type, from what all of its files showed. */
import { configurationError } from "../../config/properties.ts";
import { compressionOf } from "../../connectors/files/layout.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { isInteger, type SqlType, UNKNOWN, VARCHAR } from "../../types/sql-type.ts";
import { didYouMean } from "../../types/suggestions.ts";
import { type CsvColumn, type CsvDialect, csvShape } from "../csv.ts";
import type { FileShape } from "../shape.ts";
import { SPELLINGS, type Spelling, spells } from "../spellings.ts";
import { UTF_8 } from "./decoding.ts";
import type { CsvOptions } from "./options.ts";
import type { CsvSurvey, SurveyedColumn } from "./survey.ts";

export type Types = ReadonlyMap<string, SqlType>;

type Sighting = SurveyedColumn & { readonly survey: CsvSurvey };

/**
 * Whether the values can be read in two ways. `1.234` is in doubt only where something speaks for decimal commas:
 * semicolons, or another column. `1,5` is in doubt only between commas, where it may well be a list.
 */
function isInDoubt([first, ...others]: readonly Spelling[], { dialect, columns }: CsvSurvey): boolean {
  const hasRival = others.some(({ convention, type }) => type === first?.type && convention !== first.convention);
  if (first?.convention === "comma") return dialect.delimiter === ",";
  const hasCommas = (): boolean =>
    dialect.delimiter === ";" ||
    (dialect.delimiter !== "," && columns.some(({ spellings }) => spellings[0]?.convention === "comma"));
  return hasRival && (!first?.isUsual || hasCommas());
}

/** The type to read a column as, for its values to be cast to `type`. */
function readAs(type: SqlType): SqlType | undefined {
  // The file may give offsets, or leave the zone to the session.
  if (type.kind === "timestamptz") return undefined;
  const spelled = SPELLINGS.find((spelling) => spells(spelling, type));
  return !spelled ? VARCHAR : type.kind === "decimal" || isInteger(type) ? type : spelled.type;
}

function settle(name: string, sightings: readonly Sighting[], options: CsvOptions, expected?: SqlType): CsvColumn {
  const stated = options.types.get(name) ?? options.types.get("*") ?? (expected && readAs(expected));
  const filled = sightings.filter(({ example }) => example);
  const isSettled = ({ setting }: Spelling): boolean =>
    SPELLINGS.some((other) => other.setting === setting && options.conventions.includes(other.convention ?? ""));
  const allowed = SPELLINGS.filter(
    (spelling) =>
      (!stated || spells(spelling, stated)) &&
      (!isSettled(spelling) || options.conventions.includes(spelling.convention ?? "")),
  );
  const fitting = allowed.filter((spelling) => filled.every(({ spellings }) => spellings.includes(spelling)));
  const [sighting] = filled;
  const spelling = fitting[0] ?? (stated && allowed[0]);
  if (!spelling || !sighting)
    return { name, type: stated ?? (sighting ? VARCHAR : UNKNOWN), spelling: stated && spelling };
  const column = { name, type: stated ?? spelling.type, spelling };
  const isWholeNumbers = filled.every(({ spellings }) => spellings[0]?.type.kind === "bigint");
  if (isSettled(spelling) || isWholeNumbers || !isInDoubt(fitting, sighting.survey)) return column;
  const { line, text } = present(sighting.example);
  const choices = new Set(
    SPELLINGS.filter(({ setting }) => setting === spelling.setting).map(
      ({ setting, convention }) => `${setting}=${convention}`,
    ),
  );
  const remedy = `In ${options.path} set ${[...choices].join(" or ")}, or types=${name}: varchar to keep the text`;
  return {
    ...column,
    unreadable: `'${text}' on line ${line} of ${sighting.survey.path} can be read in two ways. ${remedy}`,
  };
}

/** A database writes a row of NULLs as a spreadsheet does a blank one, and COPY must not lose it. */
function copiedDialect({ path, dialect, doubtfulBlank }: CsvSurvey, options: CsvOptions): CsvDialect {
  if (doubtfulBlank === undefined)
    return options.blankRows || dialect.isWellFormed ? dialect : { ...dialect, skipsBlankRows: false };
  const remedy = `In ${options.path} set blank-rows=skip or blank-rows=keep`;
  throw new SkeinError(
    "CORRUPT_FILE",
    `Cannot read ${path}: line ${doubtfulBlank} could be blank, or a row of NULLs. ${remedy}`,
  );
}

/** The shape of each file, in order. */
export function csvShapes(surveys: readonly CsvSurvey[], options: CsvOptions, expected: Types): FileShape[] {
  const sightings = new Map<string, Sighting[]>();
  for (const survey of surveys) {
    for (const column of survey.columns) {
      if (!sightings.has(column.name)) sightings.set(column.name, []);
      sightings.get(column.name)?.push({ ...column, survey });
    }
  }
  const stray = [...options.types.keys()].find((name) => name !== "*" && !sightings.has(name));
  if (stray !== undefined && sightings.size > 0) {
    throw configurationError(
      options.path,
      `types names '${stray}', which is no column${didYouMean(stray, sightings.keys())}`,
    );
  }
  const settled = new Map(
    [...sightings].map(([name, seen]) => [name, settle(name, seen, options, expected.get(name))]),
  );
  return surveys.map((survey) =>
    csvShape(
      expected.size > 0 ? copiedDialect(survey, options) : survey.dialect,
      survey.dialect.encoding === UTF_8 ? compressionOf(survey.path) : "none",
      survey.columns.map(({ name }) => present(settled.get(name))),
    ),
  );
}
