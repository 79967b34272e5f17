// Which words of two outputs differ.

const MOST_CELLS = 4_000_000;

// Long JSON gets a line for each value. It works on the text, since parsing would respell the numbers.
function readable(text) {
  if (text.length < 80 || !/^[[{]/.test(text)) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const line = () => "\n" + "  ".repeat(Math.min(depth, 20));
  return text.replace(/"(?:[^"\\]|\\.)*"|\[\]|\{\}|[[\]{},:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return depth++, token + line();
    if (token === "}" || token === "]") return depth--, line() + token;
    return token === "," ? token + line() : token === ":" ? ": " : token.trim();
  });
}

// The text in runs, each [words, whether `other` lacks them].
function runsAgainst(text, other) {
  const [ours, theirs] = [text, other].map((side) => side.match(/\s+|\w+|[^]/gu) ?? []);
  const shortest = Math.min(ours.length, theirs.length);
  let start = 0;
  let end = 0;
  while (start < shortest && ours[start] === theirs[start]) start++;
  while (start + end < shortest && ours.at(-1 - end) === theirs.at(-1 - end)) end++;
  const shared = sharedWords(ours.slice(start, ours.length - end), theirs.slice(start, theirs.length - end));
  const runs = [];
  ours.forEach((word, at) => {
    const changed = at >= start && at < ours.length - end && !shared.has(at - start);
    if (runs.at(-1)?.[1] === changed) runs.at(-1)[0] += word;
    else runs.push([word, changed]);
  });
  return runs;
}

// The places in `ours` of a longest common subsequence. None where the search would stall the page.
function sharedWords(ours, theirs) {
  const shared = new Set();
  if (ours.length * theirs.length > MOST_CELLS) return shared;
  const longest = Array.from({ length: ours.length + 1 }, () => new Uint16Array(theirs.length + 1));
  for (let i = ours.length; i--; ) {
    for (let j = theirs.length; j--; ) {
      longest[i][j] = ours[i] === theirs[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < ours.length && j < theirs.length; ) {
    if (ours[i] === theirs[j]) shared.add(i++), j++;
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return shared;
}
