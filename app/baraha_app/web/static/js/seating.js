// Who sits where at a table of friends: the invitation, the seats and the host's settings.
// Before the deal this is a screen of its own, and during play it is the Players dialog.

import { api } from "./api.js";
import { botFace, personFace } from "./art.js";
import { button, html, setChildren } from "./dom.js";
import { showGuide } from "./guide.js";
import { keepingFocus, newQuestion } from "./input.js";
import { hueOf } from "./seats.js";
import { recall, remember } from "./storage.js";
import { capitalised, listed } from "./words.js";

const LONGEST_NAME = 16;
const MOVE_TIMES = { 30: "30 seconds", 60: "1 minute", 180: "3 minutes" };

/** A labelled box for the person's name, which is remembered. Gives the label and the box. */
export function nameField(id) {
  const oninput = () => remember("lobby", { name: input.value });
  const properties = { id, type: "text", maxlength: LONGEST_NAME, autocomplete: "nickname", autofocus: true };
  const input = html("input", { ...properties, value: recall("lobby").name, oninput });
  return [html("label", { class: "field" }, html("span", {}, "Your name"), input), input];
}

export class Seating {
  invitation = html("section", { class: "invitation", "aria-label": "Invitation", hidden: true });
  refusal = html("p", { class: "refusal", role: "alert" });
  lead = html("p", { class: "lead", role: "status" });
  seats = html("ol", { class: "roster", "aria-label": "Seats, in order round the table" });
  settings = html("div", { class: "settings" });
  buttons = html("div", { class: "buttons" });

  constructor(root, match, signal) {
    Object.assign(this, { root, match, signal, inDialog: root.matches("dialog") });
    [this.nameLabel, this.name] = nameField("name");
    this.name.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.seats.querySelector(".sit")?.focus();
    });
    this.heading = html("h1", { tabindex: -1 }, this.inDialog ? "Players" : `${match.game.title} with friends`);
    root.dataset.game = match.game.name;
    const people = html("div", { class: "people" }, this.nameLabel, this.refusal, this.seats, this.settings);
    const invitesFirst = match.state.is_host && !this.inDialog;
    const body = html("div", { class: "columns" }, invitesFirst ? [this.invitation, people] : [people, this.invitation]);
    setChildren(root, this.heading, this.lead, body, this.buttons);
  }

  show(state) {
    const isSeated = state.you !== null;
    const redraw = () => {
      this.nameLabel.hidden = isSeated;
      this.invitation.hidden = !isSeated || !this.invitation.firstChild;
      this.lead.textContent = this.inDialog ? "" : leadFor(state, this.match.game);
      setChildren(
        this.seats,
        state.seats.map((seat, number) => this.seat(state, seat, number)),
      );
      setChildren(this.settings, isSeated && this.rules(state));
      setChildren(this.buttons, this.waysOn(state));
    };
    // A dialog is not redrawn for every move, since a menu that is open in it would close.
    const shown = JSON.stringify([state.seats, state.you, state.hints, state.move_seconds, state.started]);
    if (shown === this.shown) return;
    this.shown = shown;
    newQuestion();
    keepingFocus(redraw, () => (isSeated ? this.heading : this.name));
    if (isSeated) this.invited ??= this.invite().catch((error) => this.refuse(error));
  }

  send(command) {
    this.refusal.textContent = "";
    return this.match.command(command).catch((error) => this.refuse(error));
  }

  refuse({ name, message }) {
    if (name === "AbortError") return;
    this.refusal.textContent = message;
    if (!this.nameLabel.hidden) this.name.focus();
    this.refusal.scrollIntoView({ block: "nearest" });
  }

  seat(state, seat, number) {
    const isMine = number === state.you;
    const name = seat.joining ?? seat.name;
    const isTaken = seat.person || seat.joining !== null;
    const act = (label, kind, command) => {
      const properties = { id: `${kind}-${number}`, class: kind, "aria-describedby": `seat-${number}` };
      return button(label, { ...properties, onclick: () => this.send(command()) });
    };
    const ownName = () => (state.you === null ? this.name.value : state.seats[state.you].name);
    const maySit = !isTaken && state.stage === "seating";
    const mayStandIn = state.stage === "playing" && seat.person && !seat.away && (isMine || state.is_host);
    const controls = [
      maySit && act(state.you === null ? "Sit here" : "Move here", "sit", () => ({ do: "join", seat: number, name: ownName() })),
      mayStandIn && act("Bot plays", "stand-in", () => ({ do: "away", seat: number, away: true })),
      isMine && seat.away && act("I'm back", "return", () => ({ do: "away", seat: number, away: false })),
      state.is_host && isTaken && !isMine && act("Remove", "remove", () => ({ do: "remove", seat: number, name })),
    ];
    return html(
      "li",
      { class: isMine && "mine", "--hue": hueOf(number, state.you ?? 0, state.seats.length) },
      html("span", { class: "avatar" }, isTaken ? personFace() : botFace()),
      html("span", { id: `seat-${number}`, class: "who" }, html("b", {}, name), html("span", {}, status(seat, isMine))),
      controls,
    );
  }

  rules({ hints, move_seconds: seconds, is_host: isHost }) {
    if (!isHost) {
      const time = `Each move may take ${MOVE_TIMES[seconds]}, and then a bot stands in.`;
      return html("p", {}, `Hints are ${hints ? "allowed" : "off"}. ${time}`);
    }
    const onchange = () => this.send({ do: "rules", hints: allow.checked, move_seconds: Number(time.value) });
    const allow = html("input", { id: "allow-hints", type: "checkbox", checked: hints, onchange });
    const option = ([value, label]) => html("option", { value, selected: Number(value) === seconds }, label);
    const time = html("select", { id: "move-time", onchange }, Object.entries(MOVE_TIMES).map(option));
    return [html("label", {}, allow, "Allow hints"), html("label", {}, "A bot stands in after", time)];
  }

  waysOn(state) {
    if (this.inDialog) return button("Close", { id: "close-players", onclick: () => this.root.close() }, "Esc");
    const { game } = this.match;
    const hostIsHere = state.seats.some(({ host, connected }) => host && connected);
    const mayDeal = state.you !== null && !state.started && (state.is_host || !hostIsHere);
    const deal = { id: "deal", class: state.is_host && "primary", onclick: () => this.send({ do: "start" }) };
    return [
      mayDeal && button(state.is_host ? "Deal" : "Deal anyway", deal),
      button("Rules", { id: "seating-rules", onclick: () => showGuide(game, game.Table.keys) }),
      button("Leave", { id: "leave-seating", onclick: () => this.match.askToLeave() }),
    ];
  }

  async invite() {
    const { links, local_only: localOnly } = await api.invitation(this.match.id, this.signal);
    const code = html("img", { class: "qr", alt: "The link as a QR code", hidden: localOnly });
    const address = html("input", { id: "link", type: "text", readonly: true, "aria-label": "The link to this table" });
    const copy = button("Copy", { id: "copy", onclick: () => copyFrom(address, copy) });
    const choose = ({ url, qr }) => {
      [address.value, code.src] = [url, qr];
    };
    choose(links[0]);
    const onchange = ({ target }) => choose(links[target.selectedIndex]);
    const networks = links.map(({ url }) => html("option", {}, new URL(url).hostname));
    setChildren(
      this.invitation,
      code,
      localOnly ? howToLetFriendsIn() : html("p", {}, "Friends on this network scan the code, or open the link."),
      html("div", { class: "link" }, address, copy),
      links.length > 1 && html("label", {}, "This computer's address: ", html("select", { onchange }, networks)),
    );
    this.invitation.hidden = this.match.state.you === null;
  }
}

function leadFor({ you, started, seats, is_host: isHost }, game) {
  const isFull = seats.every(({ person }) => person);
  if (you === null) return isFull ? "Every seat is taken. The host can free one." : "Type your name, and pick a seat.";
  if (started) return `They are in the middle of a ${game.hand}. You will be dealt into the next.`;
  const friends = seats.filter(({ person }, seat) => person && seat !== you).map(({ name }) => name);
  const come = friends.length ? `${listed(friends)} ${friends.length > 1 ? "have" : "has"} sat down. ` : "";
  if (isHost) return `${come}Deal when everyone is here.${come ? "" : " Bots take the seats that are left."}`;
  const host = seats.find((seat) => seat.host);
  return host.connected ? `Waiting for ${host.name} to deal.` : `${host.name}, the host, is not connected just now.`;
}

function status({ person, host, connected, away, joining }, isMine) {
  if (joining !== null) return "Joins at the next deal";
  if (!person) return "A bot, until someone sits here";
  const notes = [isMine && "you", host && "host", !connected && "not connected", away && "a bot is standing in"];
  return capitalised(notes.filter(Boolean).join(", ") || "here");
}

const howToLetFriendsIn = () =>
  html(
    "div",
    { class: "local-only" },
    html("p", {}, html("b", {}, "This link works on this computer only. "), "To let in phones on your network, stop the server and start it again with:"),
    html("code", {}, "baraha serve --host 0.0.0.0"),
    html("p", {}, "This table is kept, and will then show a QR code."),
  );

function copyFrom(input, control) {
  input.select();
  // The clipboard's own interface is only for https and for this computer, and a friend's phone has neither.
  control.textContent = document.execCommand("copy") ? "Copied" : "Copy";
  control.focus();
}
