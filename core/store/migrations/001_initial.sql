-- Communities and people are named 'platform:id'. No user name is ever stored.

CREATE TABLE communities (
    id TEXT PRIMARY KEY,
    rules TEXT NOT NULL DEFAULT '{}',
    erasures INTEGER NOT NULL DEFAULT 0,  -- grows when data is withdrawn, which outdates a taste
    tuned_state TEXT,                     -- what the last tuning run saw
    left_at REAL
);

CREATE TABLE replies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, as old buttons name it
    community TEXT NOT NULL REFERENCES communities ON UPDATE CASCADE ON DELETE CASCADE,
    platform TEXT NOT NULL,
    channel INTEGER NOT NULL,
    message TEXT,  -- 'chat or channel/message id'; null until it is delivered
    requester TEXT NOT NULL,
    author TEXT,   -- who wrote the input, if that was someone else
    source TEXT NOT NULL CHECK (source IN ('typed', 'quoted', 'ours')),
    kind TEXT NOT NULL CHECK (kind IN ('satire', 'joke')),
    input TEXT NOT NULL,
    text TEXT NOT NULL,
    own_words TEXT NOT NULL,
    score REAL NOT NULL,
    method TEXT NOT NULL,
    model_version TEXT NOT NULL,
    created_at REAL NOT NULL,
    up INTEGER NOT NULL DEFAULT 0,
    down INTEGER NOT NULL DEFAULT 0,
    marks INTEGER NOT NULL DEFAULT 0,  -- emoji on the message, those of forgotten people included
    UNIQUE (platform, message)
);
CREATE INDEX replies_by_community ON replies (community);
CREATE INDEX replies_by_requester ON replies (requester);
CREATE INDEX replies_by_author ON replies (author) WHERE author IS NOT NULL;
CREATE INDEX replies_unvoted ON replies (created_at) WHERE up + down = 0;
CREATE INDEX replies_best ON replies (community, up - down, id) WHERE up > down;

-- The order and the whole result, rivals included, as JSON; apart, so that scans stay quick.
CREATE TABLE details (
    reply INTEGER PRIMARY KEY REFERENCES replies ON DELETE CASCADE,
    "order" TEXT NOT NULL,
    result TEXT NOT NULL
);

-- Digests of what a community was shown. They outlive the reply, so that nothing is repeated.
CREATE TABLE seen (
    community TEXT NOT NULL REFERENCES communities ON UPDATE CASCADE ON DELETE CASCADE,
    key TEXT NOT NULL,
    reply INTEGER NOT NULL,
    recency INTEGER NOT NULL,  -- the id of the newest reply when it last came up
    PRIMARY KEY (community, key)
) WITHOUT ROWID;
CREATE INDEX seen_by_recency ON seen (community, recency);

-- What people did: each raw reaction, mapped or not, and 'button' for the vote buttons.
CREATE TABLE reactions (
    id INTEGER PRIMARY KEY,
    reply INTEGER NOT NULL REFERENCES replies ON DELETE CASCADE,
    user TEXT NOT NULL,
    emoji TEXT NOT NULL,
    burst INTEGER NOT NULL DEFAULT 0,
    value INTEGER NOT NULL CHECK (value IN (-1, 0, 1)),
    UNIQUE (reply, user, emoji, burst)
);
CREATE INDEX reactions_by_user ON reactions (user, reply);

-- What that means: a person's vote is their latest reaction that has a value. Only the triggers
-- write here.
CREATE TABLE votes (
    reply INTEGER NOT NULL,
    user TEXT NOT NULL,
    value INTEGER NOT NULL CHECK (value IN (-1, 1)),
    PRIMARY KEY (reply, user)
) WITHOUT ROWID;

CREATE TRIGGER reaction_added AFTER INSERT ON reactions WHEN new.value != 0 BEGIN
    DELETE FROM votes WHERE reply = new.reply AND user = new.user;
    INSERT INTO votes SELECT reply, user, value FROM reactions
    WHERE reply = new.reply AND user = new.user AND value != 0 ORDER BY id DESC LIMIT 1;
END;
CREATE TRIGGER reaction_removed AFTER DELETE ON reactions WHEN old.value != 0 BEGIN
    DELETE FROM votes WHERE reply = old.reply AND user = old.user;
    INSERT INTO votes SELECT reply, user, value FROM reactions
    WHERE reply = old.reply AND user = old.user AND value != 0 ORDER BY id DESC LIMIT 1;
END;
CREATE TRIGGER reaction_remapped AFTER UPDATE OF value ON reactions BEGIN
    DELETE FROM votes WHERE reply = new.reply AND user = new.user;
    INSERT INTO votes SELECT reply, user, value FROM reactions
    WHERE reply = new.reply AND user = new.user AND value != 0 ORDER BY id DESC LIMIT 1;
END;
CREATE TRIGGER vote_added AFTER INSERT ON votes BEGIN
    UPDATE replies SET up = up + (new.value > 0), down = down + (new.value < 0)
    WHERE id = new.reply;
END;
CREATE TRIGGER vote_removed AFTER DELETE ON votes BEGIN
    UPDATE replies SET up = up - (old.value > 0), down = down - (old.value < 0)
    WHERE id = old.reply;
END;

-- Someone pressed "another" on a reply, or reported it.
CREATE TABLE flags (
    reply INTEGER NOT NULL REFERENCES replies ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('another', 'report')),
    user TEXT NOT NULL,
    PRIMARY KEY (reply, kind, user)
) WITHOUT ROWID;
CREATE INDEX flags_by_user ON flags (user);
CREATE INDEX flags_reported ON flags (reply) WHERE kind = 'report';

CREATE TABLE consents (
    community TEXT NOT NULL REFERENCES communities ON UPDATE CASCADE ON DELETE CASCADE,
    user TEXT NOT NULL,
    PRIMARY KEY (community, user)
) WITHOUT ROWID;

-- A community's newest row is in force. A null layer says that it has none.
CREATE TABLE tastes (
    community TEXT NOT NULL REFERENCES communities ON UPDATE CASCADE ON DELETE CASCADE,
    run INTEGER NOT NULL,
    layer TEXT,
    PRIMARY KEY (community, run)
);

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
