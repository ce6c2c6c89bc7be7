import { LLkLookaheadStrategy, type BaseParser, type ILookaheadStrategy } from "chevrotain";

type Alternation = ILookaheadStrategy["buildLookaheadForAlternation"];
type Optional = ILookaheadStrategy["buildLookaheadForOptional"];

/** One token of lookahead, worked out for each decision when it is first met. Most files meet few of them. */
export class LazyLookahead extends LLkLookaheadStrategy {
  constructor() {
    super({ maxLookahead: 1 });
  }

  override buildLookaheadForAlternation(options: Parameters<Alternation>[0]): ReturnType<Alternation> {
    const build = (): ReturnType<Alternation> => super.buildLookaheadForAlternation(options);
    let decide: ReturnType<Alternation> | undefined;
    return function (this: BaseParser, alternatives) {
      return (decide ??= build()).call(this, alternatives);
    };
  }

  override buildLookaheadForOptional(options: Parameters<Optional>[0]): ReturnType<Optional> {
    const build = (): ReturnType<Optional> => super.buildLookaheadForOptional(options);
    let decide: ReturnType<Optional> | undefined;
    return function (this: BaseParser) {
      return (decide ??= build()).call(this);
    };
  }
}
