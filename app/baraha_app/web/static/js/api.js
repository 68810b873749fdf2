// Talking to the server.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(method, path, body) {
  let response;
  try {
    const payload = body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    response = await fetch(`api/${path}`, { method, ...payload });
  } catch {
    throw new ApiError("The server does not answer. Is baraha serve still running?", 0);
  }
  const answer = await response.json().catch(() => ({ error: "the server failed" }));
  if (!response.ok) throw new ApiError(`Sorry: ${answer.error}.`, response.status);
  return answer;
}

export const api = {
  games: () => request("GET", "games"),
  open: (table) => request("POST", "matches", table),
  resume: (id) => request("GET", `matches/${id}`),
  leave: (id) => request("DELETE", `matches/${id}`),
  deal: ({ id, turn }) => request("POST", `matches/${id}/deals`, { turn }),
  move: ({ id, turn }, move) => request("POST", `matches/${id}/moves`, { turn, move }),
  hint: ({ id }) => request("GET", `matches/${id}/hint`),
  replayAddress: ({ id }) => `api/matches/${id}/replay`,
};
