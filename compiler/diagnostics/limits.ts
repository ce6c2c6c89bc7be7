/** What one input may ask of the compiler. docs/idl.md states each of these. */
export const LIMITS = {
  fileBytes: 8 * 1024 * 1024,
  /** In one input with everything that it includes. */
  tokens: 2_000_000,
  includeDepth: 200,
  inclusions: 100_000,
  /** Tokens that macros, and files included more than once, add to one input. */
  expandedTokens: 1_000_000,
  /** Of scopes, template types, parentheses and macro arguments. */
  nesting: 100,
  /** Typedefs and collections around one type. */
  aliasDepth: 1000,
  ancestors: 256,
  keyLeaves: 4096,
  errors: 100,
} as const;
