// Runs the grammar in the tokenizer that VS Code uses.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync("node_modules/vscode-oniguruma/release/onig.wasm"));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync("semaprax.tmLanguage.json", "utf8")),
}).loadGrammar("source.semaprax");

for (const [line, word, scope] of [
  ["ensures result >= 0", "ensures", "keyword.control.contract"],
  ["fn f(n: u8) -> Span", "f(", "entity.name.function"],
  ["fn f(n: u8) -> Span", "u8", "support.type.primitive"],
  ["record Span {", "record", "keyword.other"],
  ["fn f(record: i64)", "record", "source"],
  ["x1 + 7usize", "7usize", "constant.numeric"],
  ["x1 + 7usize", "1", "source"],
  ['@id("a\\" // b") fn', "// b", "string.quoted.double"],
  ["c == '\"' && true", "true", "constant.language"],
  ["1 // requires", "requires", "comment.line.double-slash"],
  ["//@ invariant i <= 9", "9", "constant.numeric"],
]) {
  test(`${word} in ${line}`, () => {
    const at = line.indexOf(word);
    const token = grammar.tokenizeLine(line, null).tokens.find((it) => it.endIndex > at);
    assert.equal(token.scopes.at(-1), `${scope}.semaprax`);
  });
}
