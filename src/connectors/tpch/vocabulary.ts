/** The value domains of the TPC-H specification, clauses 4.2.2 and 4.2.3. TPC-H is a trademark of the TPC. */

const words = (text: string): string[] => text.trim().split(/\s+/);

const combinations = (...lists: readonly string[]): string[] =>
  lists.map(words).reduce((heads, tails) => heads.flatMap((head) => tails.map((tail) => `${head} ${tail}`)));

export const REGIONS = ["AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST"];

/** Each with its region's key. */
export const NATIONS: Readonly<Record<string, number>> = {
  ALGERIA: 0,
  ARGENTINA: 1,
  BRAZIL: 1,
  CANADA: 1,
  EGYPT: 4,
  ETHIOPIA: 0,
  FRANCE: 3,
  GERMANY: 3,
  INDIA: 2,
  INDONESIA: 2,
  IRAN: 4,
  IRAQ: 4,
  JAPAN: 2,
  JORDAN: 4,
  KENYA: 0,
  MOROCCO: 0,
  MOZAMBIQUE: 0,
  PERU: 1,
  CHINA: 2,
  ROMANIA: 3,
  "SAUDI ARABIA": 4,
  VIETNAM: 2,
  RUSSIA: 3,
  "UNITED KINGDOM": 3,
  "UNITED STATES": 1,
};

export const SEGMENTS = words("AUTOMOBILE BUILDING FURNITURE HOUSEHOLD MACHINERY");
export const PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"];
export const INSTRUCTIONS = ["COLLECT COD", "DELIVER IN PERSON", "NONE", "TAKE BACK RETURN"];
export const SHIP_MODES = ["AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"];
export const MANUFACTURERS = words("1 2 3 4 5").map((digit) => `Manufacturer#${digit}`);
export const BRANDS = combinations("1 2 3 4 5", "1 2 3 4 5").map((digits) => `Brand#${digits.replace(" ", "")}`);
export const CONTAINERS = combinations("SM LG MED JUMBO WRAP", "CASE BOX BAG JAR PKG PACK CAN DRUM");
export const PART_TYPES = combinations(
  "STANDARD SMALL MEDIUM LARGE ECONOMY PROMO",
  "ANODIZED BURNISHED PLATED POLISHED BRUSHED",
  "TIN NICKEL BRASS STEEL COPPER",
);

export const COLORS = words(`
  almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished chartreuse chiffon
  chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab firebrick floral forest frosted gainsboro
  ghost goldenrod green grey honeydew hot indian ivory khaki lace lavender lawn lemon light lime linen magenta maroon
  medium metallic midnight mint misty moccasin navajo navy olive orange orchid pale papaya peach peru pink plum powder
  puff purple red rose rosy royal saddle salmon sandy seashell sienna sky slate smoke snow spring steel tan thistle
  tomato turquoise violet wheat white yellow`);

const SENTENCE = [
  words("special pending unusual express regular final ironic even bold silent"),
  words("packages requests accounts deposits foxes ideas theodolites instructions platelets excuses"),
  words("sleep wake haggle nag cajole boost integrate use"),
  words("carefully quickly slyly furiously blithely fluffily"),
];

/** Four-word sentences, each of them different. A comment is a stretch of this text. */
export const PROSE = Array.from({ length: 100 }, (_, index) => {
  let choice = index * 1237;
  const sentence = SENTENCE.map((options) => {
    const word = options[choice % options.length];
    choice = Math.floor(choice / options.length);
    return word;
  });
  return `${sentence.join(" ")}. `;
}).join("");
