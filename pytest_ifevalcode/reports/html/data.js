// The page's data is compressed. A conversation is opened only when it is asked for.

async function unpack(node) {
  const text = atob(node.textContent);
  const bytes = new Uint8Array(text.length);
  for (let position = 0; position < text.length; position++) {
    bytes[position] = text.charCodeAt(position);
  }
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

const index = await unpack(byId("index"));
const bundles = [...byId("bundles").children];
const hasSeveralRuns = index.runs.length > 1;

async function conversationAt(number) {
  const bundle = await unpack(bundles[Math.floor(number / index.bundle)]);
  return bundle[number % index.bundle];
}

function lowered(texts) {
  return texts.join("\n").toLowerCase();
}

function searchable(conversation) {
  const said = [];
  for (const turn of conversation.turns) {
    said.push(turn.reply[0]);
    for (const message of turn.messages) said.push(message.text);
    for (const step of turn.steps) {
      for (const part of step.parts) said.push(part.label, part.text);
    }
  }
  for (const file of conversation.files) {
    if (file.isDiff) said.push(file.title, file.text[0]);
  }
  const verdicts = [];
  for (const check of conversation.checks) {
    verdicts.push(lowered([check.reason, check.detail, check.output]));
  }
  return { said: lowered(said), verdicts };
}

// What a search looks through, by conversation. It is read at the first search.
const searchTexts = [];
let readingSearchTexts = null;

async function readAllBundles() {
  for (const bundle of bundles) {
    for (const conversation of await unpack(bundle)) searchTexts.push(searchable(conversation));
  }
}

function readSearchTexts() {
  readingSearchTexts ??= readAllBundles();
  return readingSearchTexts;
}
