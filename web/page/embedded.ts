// What `--format html` puts into a page that has no server.

export type Packed = { type: string; gzip: string } | { error: string };

interface Embedded {
  /** The view options that the file was made with, which nothing can change. */
  fixed: [string, string][];
  answers: Record<string, Packed>;
}

const text = document.getElementById("answers")?.textContent;

export const embedded: Embedded | null = text ? JSON.parse(text) : null;

/** As the server would have sent it. */
export function unpack(packed: Packed): Response {
  if ("error" in packed) return Response.json(packed, { status: 422 });
  const bytes = Uint8Array.from(atob(packed.gzip), (letter) => letter.charCodeAt(0));
  const body = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(body, { headers: { "Content-Type": packed.type } });
}
