/**
 * What a function is given, and the kernel's nearest own form, where the defaults will not do. The defaults are a column
 * of the parameter's type, and the kernel's function or operator of the same name.
 *
 * A line has names, arguments and forms, apart by ` ; `. A name may have `/` and the start of its parameters, and `pg:`
 * for PostgreSQL's alone; the first line that fits counts. An argument is a source of values.ts, a constant, or `_` for
 * the default. Commas part choices of several types. If the kernel refuses the default form, the first of the forms,
 * apart by ` | `, that it accepts is taken; after `!` they come before the default.
 */
const RECIPES = `
$case if ; _ ; CASE WHEN $1 THEN $2 ELSE $3 END | CASE WHEN $1 THEN $2 END
$in ; _ 7 9 ; $1 IN ($2, $3) | $1 IN ($2)
$not ; _ ; NOT $1
$is_null ; _ ; $1 IS NULL
nvl ; _ ; coalesce($1, $2)
num_nulls num_nonnulls ; _ ; CAST($1 IS NULL AS INTEGER) + CAST($2 IS NULL AS INTEGER)
$negate ; _ ; -$1
$add/date,bigint $add/bigint,date $subtract/date,bigint ; _ ; $1 + CAST($2 AS INTEGER) | CAST($1 AS INTEGER) + $2
$subtract/time,time) ; _ ; date_diff('microsecond', $1, $2)
pg:$divide/decimal pg:$divide/numeric ; _ ; !decimal_division($1, $2, 16)
$# bitwise_xor ; _ ; xor($1, $2)
bitwise_and ; _ ; $1 & $2
bitwise_or ; _ ; "|"($1, $2)
bitwise_not ; _ ; ~$1
bitwise_left_shift ; _ 2 ; $1 << $2
bitwise_right_shift bitwise_right_shift_arithmetic ; _ 2 ; $1 >> $2
bit_count/bigint ; _ 64 ; bit_count($1)
round trunc truncate ; _ 1 ; trunc($1, $2) | trunc($1) | CAST($1 AS DATE)
asin acos atanh asind acosd ; fraction ; asin($1)
sind cosd tand cotd atand atan2d ; _ ; atan2($1, $2) | sin(radians($1))
exp sinh cosh factorial ; small
power ; _ 2
log ; rate amount
div ; _ ; $1 // $2
is_nan is_finite is_infinite ; _ ; isnan($1)
to_base ; _ 16
from_base strtol ; digits 16 ; CAST('0x' || $1 AS BIGINT)
width_bucket ; _ 0 600 12 ; floor(($1 - $2) / ($3 - $2) * $4) + 1 | list_position($2, $1)
normal_cdf inverse_normal_cdf beta_cdf inverse_beta_cdf ; 2 3 fraction
wilson_interval_lower wilson_interval_upper ; small 100 2
random ; small 100 ; CAST(floor(random() * $1) AS BIGINT)
int2 int4 int8 float4 float8 ; id ; CAST($1 AS INTEGER)
to_char/timestamp ; _ 'YYYY-MM-DD' ; strftime($1, '%Y-%m-%d')
to_char/interval ; _ 'HH24:MI:SS' ; CAST($1 AS VARCHAR)
to_char ; _ 'FM999,990.00' ; format('{:,.2f}', CAST($1 AS DOUBLE))
to_number ; digits '99999999' ; CAST($1 AS DECIMAL(18,2))
format_number ; id ; format_bytes(CAST($1 AS BIGINT))
parse_data_size ; size ; parse_formatted_bytes($1)
pg:format ; '%s:%s' _ _ ; !format('{}:{}', $2, $3)
format ; '%s:%10s' _ _ ; !format('{}:{:>10}', $2, $3)
length/varbinary,varchar ; _ 'UTF8' ; !length(decode($1))
length/varbinary bit_length/varbinary ; _ 'UTF8' ; octet_length($1)
octet_length ; _ ; strlen($1)
chr ; id ; chr(CAST($1 AS INTEGER))
codepoint ; letter ; unicode($1)
normalize is_normalized ; _ 'NFC' ; nfc_normalize($1)
initcap ; _ ; upper($1)
concat/array concat/T $||/array $||/T ; _ ; list_concat($1, $2, $3) | list_concat($1, $2) | list_append($1, $2) | list_prepend($1, $2)
concat_ws ; ',' ; array_to_string($2, $1)
lpad rpad ; word 16 '0' ; lpad($1, 16, '0')
substr ; _ 3 8 ; $1[3:10]
repeat/T ; _ 3 ; !repeat([$1], $2)
left right repeat replicate ; _ 3 ; list_resize([$1], 3, $1) | repeat($1, $2)
overlay ; _ _ 3 2 ; $1[:2] || $2 || $1[5:]
trim ltrim rtrim btrim ; _ 'Rse' ; trim($1, $2) | trim($1)
strpos position ; _ 'o' 2 ; strpos($1, $2)
charindex ; 'o' title ; strpos($2, $1)
starts_with ends_with $^@ ; _ 'Red'
replace translate ; _ 'or' 'an' ; replace($1, $2, '')
split split_part string_to_array string_to_table ; url '/' 4 ; string_split($1, $2)
split_to_map split_to_multimap ; pairs '&' '=' ; map_from_entries(list_transform(string_split($1, $2), lambda p: (split_part(p, $3, 1), split_part(p, $3, 2))))
levenshtein_distance ; word other ; levenshtein($1, $2)
hamming_distance ; eight eight ; hamming($1, $2)
soundex quote_ident parse_ident ; word ; string_split($1, '.')
luhn_check ; digits
quote_literal quote_nullable ; _ ; concat(chr(39), replace(CAST($1 AS VARCHAR), chr(39), repeat(chr(39), 2)), chr(39))
text ; _ ; CAST($1 AS VARCHAR)
$like $~~ $!~~ ; _ '%garden%' '!' ; $1 LIKE $2
$ilike $~~* $!~~* ; _ '%garden%' '!' ; $1 ILIKE $2
$similar ; _ '%(toys|books)%' '!' ; regexp_matches($1, 'toys|books')
regexp_like $~/varchar $~/char $!~ ; url 'item-[0-9]+5' 'c' ; regexp_matches($1, $2)
$~* $!~* ; url 'item-[0-9]+5' ; regexp_matches($1, $2, 'i')
regexp_count ; url '[0-9]+' 1 'c' ; len(regexp_extract_all($1, $2))
regexp_extract regexp_match regexp_matches ; url 'item-([0-9]+)' 1,'c' ; !regexp_extract($1, $2, 1)
substring ; url 'item-([0-9]+)' '!' ; regexp_extract($1, $2, 1)
regexp_extract_all ; url '([0-9]+)' 1
regexp_position ; url '[0-9]+' 1 1 ; strpos($1, regexp_extract($1, $2))
regexp_substr ; url '[0-9]+' 1 1 'c' 0 ; regexp_extract($1, $2)
regexp_instr ; url '[0-9]+' 1 1 0 'c' 0 ; regexp_extract($1, $2)
regexp_replace ; url '[0-9]+' 'N' 1,'g' 1 'c' ; !regexp_replace($1, $2, 'N', 'g')
regexp_split regexp_split_to_array regexp_split_to_table ; url '[/?&]' 'c' ; regexp_split_to_array($1, $2)
from_big_endian_32 from_ieee754_32 ; four ; CAST('0x' || hex($1) AS UINTEGER)
from_big_endian_64 from_ieee754_64 ; eight ; CAST('0x' || hex($1) AS UBIGINT)
to_big_endian_32 to_big_endian_64 ; _ ; unhex(lpad(hex($1), 16, '0'))
from_hex ; hex
from_base64 from_base64url ; base64 ; from_base64($1) | from_base64(decode($1))
to_base64url to_base32 ; _ ; to_base64($1)
from_base32 ; base32 ; from_base64($1)
to_utf8 convert_to ; _ 'UTF8' ; encode($1)
from_utf8 ; _ '?',63 ; decode($1)
convert_from convert ; _ 'UTF8' 'UTF8' ; decode($1)
encode ; _ 'hex' ; hex($1)
decode ; hex 'hex' ; unhex($1)
get_byte get_bit set_byte set_bit ; _ 3 1
func_sha1 ; _ ; sha1($1)
sha2 sha224 sha384 sha512 ; _ 256 ; sha256($1)
hmac_md5 hmac_sha1 hmac_sha256 hmac_sha512 ; _ 'secret'
xxhash64 crc32 murmur3 spooky_hash_v2_32 spooky_hash_v2_64 ; _ ; hash($1)
url_extract_protocol ; url ; regexp_extract($1, '^([^:]+):', 1)
url_extract_host url_extract_port ; url ; regexp_extract($1, '://([^/]+)', 1)
url_extract_path ; url ; regexp_extract($1, '://[^/]+([^?#]*)', 1)
url_extract_query url_extract_fragment ; url ; regexp_extract($1, '[?]([^#]*)', 1)
url_extract_parameter ; url 'utm_source' ; regexp_extract($1, '[?&]utm_source=([^&]*)', 1)
url_decode ; escaped
date_add/varchar,bigint,time) dateadd ; 'hour' ; $3 + to_hours($2)
date_add ; 'day' ; $3 + to_days(CAST($2 AS INTEGER))
date_diff/varchar,date ; 'day' moment later ; !date_sub($1, $2, $3)
date_diff datediff ; 'hour' moment later ; !date_sub($1, $2, $3)
date_trunc/varchar,time) date_trunc/varchar,interval ; 'hour' ; date_trunc($1, DATE '1970-01-01' + $2)
date_trunc ; 'month' _ 'America/New_York' ; date_trunc($1, timezone($3, $2))
extract/varchar,date date_part/varchar,date pgdate_part/varchar,date ; 'month' ; date_part($1, $2)
extract date_part pgdate_part ; 'hour' ; date_part($1, $2)
date_bin ; '0 0 900000000' ; time_bucket(INTERVAL 15 MINUTE, $2)
year_of_week ; _ ; isoyear($1)
day_of_week ; _ ; isodow($1)
day_of_year ; _ ; dayofyear($1)
last_day_of_month ; _ ; last_day($1)
date/varchar from_iso8601_date ; day ; CAST($1 AS DATE)
date ; _ ; CAST($1 AS DATE)
at_timezone/timestamptz,intervalDay ; _ '3600000' ; $1 + INTERVAL 1 HOUR
at_timezone with_timezone ; _ 'America/New_York' ; timezone($2, $1)
timezone/interval ; '0 0 3600000000' ; $2 + INTERVAL 1 HOUR
timezone ; 'America/New_York'
convert_timezone ; 'America/New_York' 'Europe/Oslo' ; timezone($2, timezone($1, $3)) | timezone($1, $2)
from_unixtime to_timestamp/double ; seconds 'UTC',5 30 ; to_timestamp($1)
to_unixtime ; _ ; epoch($1)
to_milliseconds ; _ ; epoch_ms($1)
parse_duration ; duration ; CAST($1 AS INTERVAL)
human_readable_seconds ; id ; CAST(to_seconds($1) AS VARCHAR)
date_format ; _ '%Y-%m-%d %H:%i' ; strftime($1, '%Y-%m-%d %H:%M')
format_datetime ; _ 'yyyy-MM-dd HH:mm' ; strftime($1, '%Y-%m-%d %H:%M')
date_parse ; stamp '%Y-%m-%d %H:%i:%s' ; strptime($1, '%Y-%m-%d %H:%M:%S')
parse_datetime ; stamp 'yyyy-MM-dd HH:mm:ss' ; strptime($1, '%Y-%m-%d %H:%M:%S')
pg:to_timestamp ; stamp 'YYYY-MM-DD HH24:MI:SS' ; strptime($1, '%Y-%m-%d %H:%M:%S')
pg:to_date ; day 'YYYY-MM-DD' ; strptime($1, '%Y-%m-%d')
to_date to_timestamp ; day 'yyyy-mm-dd' ; strptime($1, '%Y-%m-%d')
to_iso8601 ; _ ; CAST($1 AS VARCHAR)
from_iso8601_timestamp ; iso ; CAST($1 AS TIMESTAMPTZ)
months_between ; _ ; age($1, $2)
add_months ; _ ; $1 + to_months(CAST($2 AS INTEGER))
justify_days justify_hours justify_interval ; _ ; normalized_interval($1)
make_date make_timestamp make_timestamptz ; year small small small small rate 'UTC'
make_time ; small small rate
make_interval ; small ; to_years(CAST($1 AS INTEGER))
overlaps ; _ ; $1 < $4 AND $3 < $2 | $1 < $3 + $4 AND $3 < $2 | $1 < $4 AND $3 < $1 + $2 | $1 < $3 + $4 AND $3 < $1 + $2
sequence/date sequence/timestamp generate_series/timestamp ; moment moment ; generate_series($1, $2, $3) | generate_series($1, $2, INTERVAL 1 DAY)
sequence generate_series ; 1 small 2 ; generate_series($1, $2, $3) | generate_series($1, $2)
$subscript element_at $element ; _ 1,'1' ; $1[$2]
$array ; _ ; [$1, $2]
$slice slice ; _ 1 2 ; $1[1:2]
cardinality array_length array_lower array_ndims ; _ 1 ; len($1)
array_dims ; _ ; concat('[1:', len($1), ']')
trim_array ; _ 1 ; $1[:-2]
ngrams combinations ; _ 2
array_join array_to_string ; _ ',' '-' ; array_to_string($1, $2)
array_remove ; _ ; list_filter($1, lambda x: x <> $2)
array_replace ; _ ; list_transform($1, lambda x: CASE WHEN x = $2 THEN $3 ELSE x END)
array_positions ; _ ; list_where(generate_series(1, len($1)), list_transform($1, lambda x: x = $2))
array_position ; _ _ 1 ; list_position($1, $2)
array_union ; _ ; list_distinct($1 || $2)
array_except ; _ ; list_filter(list_distinct($1), lambda x: NOT list_contains($2, x))
arrays_overlap ; _ ; list_has_any($1, $2)
contains_sequence ; _ ; list_has_all($1, $2)
array_histogram ; _ ; list_histogram($1)
array_sort shuffle ; _ ; list_sort($1)
array_min array_max ; _ ; list_min($1)
array_fill generate_subscripts ; _ 1 ; range(len($1))
reverse ; _ ; list_reverse($1)
transform ; _ ; list_transform($1, $2)
reduce ; _ ; list_reduce($1, $3, $2)
any_match all_match none_match ; _ ; list_bool_or(list_transform($1, $2))
zip zip_with ; _ ; list_zip($1, $2, $3, $4, $5) | list_zip($1, $2, $3, $4) | list_zip($1, $2, $3) | list_zip($1, $2)
multimap_from_entries ; _ ; map_from_entries($1)
map_filter ; _ ; map_from_entries(list_filter(map_entries($1), lambda e: e.key <> e.value))
transform_keys transform_values ; _ ; map(map_keys($1), list_transform(map_values($1), lambda v: v))
map_zip_with ; _ ; map_concat($1, $2)
json_parse $json_text ; props ; json($1)
json_format ; _ ; CAST($1 AS VARCHAR)
is_json_scalar json_typeof jsonb_typeof ; props ; json_type($1)
is_valid_json is_valid_json_array ; props ; json_valid($1)
json_extract ; props '$.ab'
json_extract_scalar ; props '$.ab.group' ; $1 ->> $2
json_size ; props '$.scores' ; json_array_length($1, $2)
json_exists ; props 'lax $.ab.group' ; !json_exists($1, '$.ab.group')
json_query ; props 'lax $.ab' ; json_extract($1, '$.ab')
json_value ; props 'lax $.ab.group' ; !$1 ->> '$.ab.group'
jsonb_path_exists $@? jsonb_path_query jsonb_path_query_array jsonb_path_query_first ; props '$.ab.group' '{}' ; json_extract($1, $2)
jsonb_path_match $@@ ; props '$.pack > 2' '{}' ; CAST($1 ->> 'pack' AS INTEGER) > 2
json_array_length jsonb_array_length ; scores ; json_array_length($1)
json_array_get json_extract_array_element_text $->/json,integer $->/jsonb,integer $->>/json,integer $->>/jsonb,integer ; scores 1 ; $1 -> 1
json_array_contains ; scores ; json_contains($1, to_json($2))
$-> $->> ; props 'item'
$#> $#>> ; props 'item' ; $1 ->> '$.item'
json_extract_path jsonb_extract_path json_extract_path_text jsonb_extract_path_text ; props 'ab' 'group' ; $1 ->> '$.ab.group'
$@>/jsonb ; props '{"pack": 2}' ; json_contains($1, $2)
$<@/jsonb ; '{"pack": 2}' props ; json_contains($2, $1)
$? $?| $?& ; props 'pack' ; json_exists($1, 'pack')
json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text ; scores ; $1 ->> '$[*]'
json_object_keys jsonb_object_keys ; _ ; json_keys($1)
json_each jsonb_each json_each_text jsonb_each_text ; _ ; list_zip(json_keys($1), $1 ->> '$.*')
to_jsonb array_to_json ; _ ; to_json($1)
json_build_array jsonb_build_array ; _ ; json_array($1, $2)
json_build_object jsonb_build_object ; 'name',7 ; json_object(CAST($1 AS VARCHAR), $2)
json_object/array(varchar),array jsonb_object/array(varchar),array ; _ ; to_json(map($1, $2))
json_object/array(varchar) jsonb_object/array(varchar) ; couple ; json_object($1[1], $1[2])
json_object jsonb_object ; couples ; json_object($1[1][1], $1[1][2], $1[2][1], $1[2][2])
$subtract/jsonb,integer ; scores 1 ; json_remove($1, '$[1]')
$||/jsonb ; _ ; !json_merge_patch($1, $2)
$subtract/jsonb $#- ; props 'pack' ; json_remove($1, '$.pack')
jsonb_set jsonb_insert jsonb_set_lax ; props 'new' '1' _ 'use_json_null' ; json_set($1, '$.new', $3)
jsonb_strip_nulls ; _ ; json_strip_nulls($1)
jsonb_pretty ; _ ; json_pretty($1)
min max ; _ 3
min_by max_by ; _ _ 3
every ; _ ; bool_and($1)
bitwise_and_agg bitwise_or_agg ; _ ; bit_or($1)
checksum ; _ ; bit_xor(hash($1))
map_agg multimap_agg ; _ ; list(($1, $2))
map_union ; _ ; list($1)
listagg string_agg ; _ ','
json_agg jsonb_agg ; _ ; to_json(list($1))
json_object_agg jsonb_object_agg ; id ; to_json(list(($1, $2)))
approx_distinct ; _ 0.02 ; approx_count_distinct($1)
approx_most_frequent ; 3 _ 100 ; approx_top_k($2, 3)
approx_percentile/bigint,double, approx_percentile/real,double, approx_percentile/double,double, ; _ small 0.5 0.01 ; approx_quantile($1, 0.5)
approx_percentile $percentile_cont $percentile_disc ; _ 0.5 ; approx_quantile($1, 0.5)
ntile ; 10
nth_value lead lag ; _ 2
`;

export interface Recipe {
  /** For each place, what may stand there. */
  readonly args: readonly (readonly string[])[];
  readonly forms: readonly string[];
  /** The kernel's function of the same name does something else. */
  readonly skipsDefault?: boolean;
}

const ARGUMENT = /(?:'[^']*'|[^\s'])+/g;
const CHOICE = /'[^']*'|[^,]+/g;

const LINES = RECIPES.trim()
  .split("\n")
  .map((line) => {
    const [names = "", args = "", forms] = line.split(" ; ");
    const choices = (args.match(ARGUMENT) ?? []).map((argument) => argument.match(CHOICE) ?? []);
    const skipsDefault = forms?.startsWith("!");
    return { names: names.split(" "), args: choices, forms: forms?.replace(/^!/, "").split(" | ") ?? [], skipsDefault };
  });

export function recipeFor(signature: string, isPostgres: boolean): Recipe {
  const written = signature.replace("(", "/").replaceAll(" ", "");
  const fits = (name: string): boolean =>
    name.startsWith("pg:")
      ? isPostgres && fits(name.slice(3))
      : written.startsWith(name.includes("/") ? name : `${name}/`);
  return LINES.find(({ names }) => names.some(fits)) ?? { args: [], forms: [] };
}
