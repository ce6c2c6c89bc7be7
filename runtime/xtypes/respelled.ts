interface Named {
  readonly name: string;
}

/**
 * Gives the writer's members the reader's names, where the two differ only in case and underscores, as `frame_id`,
 * `frameId` and `frame_id_` do. Any other new name may have a new meaning, and stays.
 */
export function respelled<Member extends Named>(written: readonly Member[], read: readonly Named[]): Member[] {
  const [theirs, ours] = [bySpelling(written), bySpelling(read)];
  return written.map((member) => {
    const letters = lettersOf(member.name);
    const name = theirs.get(letters) && ours.get(letters);
    return name ? { ...member, name } : member;
  });
}

/** Letters that two names share stand for neither. */
function bySpelling(members: readonly Named[]): Map<string, string | undefined> {
  const names = new Map<string, string | undefined>();
  for (const { name } of members) names.set(lettersOf(name), names.has(lettersOf(name)) ? undefined : name);
  return names;
}

function lettersOf(name: string): string {
  return name.replaceAll("_", "").toLowerCase();
}
