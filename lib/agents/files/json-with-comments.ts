import { parseJson } from '../transcript/json-lines';

// Each keeps the strings that it meets, which may look like either.
const COMMENT = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[^]*?\*\//g;
const TRAILING_COMMA = /("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])/g;

/** The settings of a CLI. An empty text has none, and one that is not JSON gives undefined. */
export function parseJsonWithComments(text: string): unknown {
  return parseJson(text.replace(COMMENT, '$1').replace(TRAILING_COMMA, '$1').trim() || '{}');
}
