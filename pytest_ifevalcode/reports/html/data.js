// The page's data is compressed. A conversation is opened only when it is asked for.

async function unpack(node) {
  const text = atob(node.textContent);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

const index = await unpack(byId("index"));
const bundles = [...byId("bundles").children];

async function conversationAt(number) {
  return (await unpack(bundles[Math.floor(number / index.bundle)]))[number % index.bundle];
}

function searchable({ turns, checks, files }) {
  const said = turns.map(({ messages, steps, reply }) => [messages, steps, reply[0]]);
  const lowered = (parts) => parts.flat(4).join("\n").toLowerCase();
  const changes = files.filter((file) => file.numbers).map((file) => [file.title, file.text[0]]);
  return {
    said: lowered([...said, changes]),
    verdicts: checks.map((check) => lowered([check.reason, check.detail, check.output])),
  };
}

// What a search looks through, by conversation. It is read at the first search.
const texts = [];
let reading;
function readTexts() {
  return (reading ??= (async () => {
    for (const bundle of bundles) texts.push(...(await unpack(bundle)).map(searchable));
  })());
}
