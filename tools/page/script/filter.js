// What a search matches. Plain text is looked for anywhere in a name; a filter is the command's.

const BRACKETS = String.raw`\[[!^]?\]?(?:\[:[a-z]+:\]|[^\]])*\]`;
const TOKEN = new RegExp(String.raw`\\.|${BRACKETS}|::|.`, "gsu");
/** @type {Record<string, string>} */
const CLASSES = {
  alpha: "A-Za-z", digit: "0-9", alnum: "A-Za-z0-9", upper: "A-Z", lower: "a-z", xdigit: "0-9A-Fa-f",
  space: "\\s", blank: " \\t", punct: "!-/:-@\\[-`{-~",
};

/** @param {string[]} tokens @param {string} separator */
function splitTokens(tokens, separator) {
  /** @type {string[][]} */
  const parts = [[]];

  for (const token of tokens) {
    if (token === separator) parts.push([]);
    else parts[parts.length - 1].push(token);
  }
  for (const part of parts) {
    while (part[0] === " ") part.shift();
    while (part.at(-1) === " ") part.pop();
  }
  return parts;
}

/** A test of one character. @param {string} token @returns {(character: string) => boolean} */
function compileToken(token) {
  if (token === "?") return () => true;
  if (token === "[" || token === "\\") throw new SyntaxError(`'${token}' is not closed`);
  if (token[0] !== "[") return (character) => character === token.replace(/^\\/, "");

  const members = token.slice(1, -1).replace(/^!/, "^")
    .replace(/\[:([a-z]+):\]|[[\]]/g, (bracket, name) => (name ? CLASSES[name] ?? "" : `\\${bracket}`));
  const set = new RegExp(`[${members}]`, "u");
  return (character) => set.test(character);
}

/** Only the last star is ever tried again, so no glob takes long.
 * @param {string[]} tokens @returns {(text: string) => boolean} */
function compileGlob(tokens) {
  const tests = tokens.flatMap((token) => (token === "::" ? [":", ":"] : token))
    .map((token) => (token === "*" ? null : compileToken(token)));

  return (text) => {
    const characters = [...text];
    let next = 0;
    let afterStar = -1;
    let starEnd = 0;

    for (let at = 0; at < characters.length;) {
      if (tests[next] === null) {
        afterStar = ++next;
        starEnd = at;
      } else if (tests[next]?.(characters[at])) {
        next++;
        at++;
      } else if (afterStar >= 0) {
        next = afterStar;
        at = ++starEnd;
      } else {
        return false;
      }
    }
    return tests.slice(next).every((test) => test === null);
  };
}

/** @param {string[]} tokens */
function compileTerm(tokens) {
  const excludes = tokens[0] === "!";
  const globs = splitTokens(tokens.slice(Number(excludes)), ":");

  if (globs.length > 2 || globs.some((glob) => glob.length === 0)) throw new SyntaxError("not DOMAIN:NAME");
  return { excludes, name: compileGlob(globs[globs.length - 1]), domain: compileGlob(globs.length > 1 ? globs[0] : ["*"]) };
}

/** The last term that matches one of the names decides. After a first term that excludes, all else is selected.
 * @param {string} filter @returns {(names: Name[]) => boolean} */
export function compileFilter(filter) {
  const terms = splitTokens(filter.match(TOKEN) ?? [], ",").filter((term) => term.length > 0).map(compileTerm);

  if (terms.length === 0) throw new SyntaxError("no term");
  return (names) => {
    const last = terms.findLast((term) => names.some(([domain, name]) => term.name(name) && term.domain(domain)));
    return last ? !last.excludes : terms[0].excludes;
  };
}

/** A library's domain is its name up to ".so", as for probes. Its whole name will do too.
 * @param {string} module @param {string} name @returns {Name[]} */
export const namesIn = (module, name) => [...new Set([module.split(".so")[0], module])].map((domain) => [domain, name]);

/** @param {string} search */
const hasFilterSigns = (search) => /^\s*!|[*?[,]|(?<!:):(?!:)/.test(search);

/** Text with a filter's signs is a filter, yet still finds a name that has them, as C++'s do.
 * @param {string} search @returns {(shown: string, names: Name[]) => boolean} */
export function compileSearch(search) {
  const text = search.trim().toLowerCase();
  /** @param {Name[]} names */
  const namesHaveText = (names) => names.some(([, name]) => name.toLowerCase().includes(text));
  /** @param {string} shown @param {Name[]} names */
  const hasText = (shown, names) => shown.toLowerCase().includes(text) || namesHaveText(names);

  if (!hasFilterSigns(text)) return hasText;
  try {
    const selects = compileFilter(search);
    return (_shown, names) => selects(names) || (/\w/.test(text) && namesHaveText(names));
  } catch {
    return hasText;
  }
}

/** To follow the news that nothing matches. @param {string} search */
export const searchHint = (search) =>
  (hasFilterSigns(search) && !search.trim().endsWith("*") ? " A filter matches whole names; * stands for the rest of one." : "");
