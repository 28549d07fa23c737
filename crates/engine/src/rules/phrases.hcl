# Lists of words and phrases for the rules in built_in.hcl, which explains the notation.

# Words that the phrases below choose among.
phrases {
  after_timeout = [
    "while", "when", "waiting", "exceeded", "after", "awaiting", "expired", "reached", "occurred", "error", "exception",
    "during", "on", "for", "creating", "deleting", "updating", "reading",
  ]

  timeout_kinds = [
    "io", "handshake", "gateway", "request", "operation", "connection", "connect", "read", "write", "socket", "client",
    "response", "polling", "wait", "upstream",
  ]

  cut_off = [
    "reset", "closed", "aborted", "lost", "broken", "terminated", "dropped", "forcibly closed", "is shut down",
    "termination",
  ]

  getting = [
    "getting", "loading", "fetching", "retrieving", "refreshing", "obtaining", "resolve", "find", "load", "retrieve",
    "refresh", "obtain", "get", "fetch", "acquire",
  ]

  stems_of_change = [
    "creat", "updat", "delet", "modify", "provision", "pend", "start", "stopp", "terminat", "upgrad", "scal", "attach",
    "detach", "initiali[sz]", "configur", "migrat", "resiz", "reboot", "restart", "deploy", "process", "reconcil",
    "restor", "sync", "transition", "activat", "enabl", "disabl", "associat", "build", "sav", "operat", "download",
    "upload", "install", "replicat", "drain", "renam", "rebuild", "clon", "mov", "work",
  ]

  competing = [
    "another", "other", "concurrent", "conflicting", "previous", "prior", "pending", "ongoing", "running", "active",
    "simultaneous", "parallel", "competing", "incompatible", "outstanding", "in progress", "separate",
  ]

  looking = [
    "read", "reading", "retriev\\w+", "get", "getting", "fetch\\w*", "describ\\w+", "list", "listing", "refresh\\w*",
    "check", "checking", "verify\\w*", "query\\w*", "wait", "waiting", "await\\w*", "look up", "looking up", "tag",
    "tagging",
  ]

  adjusting = [
    "set", "setting", "attach\\w*", "enabl\\w+", "modify\\w*", "updat\\w+", "reboot\\w*", "start", "starting",
    "configur\\w+", "associat\\w+", "add", "adding", "put", "putting", "assign\\w*", "apply\\w*",
  ]

  joins = [
    "attachment", "association", "assignment", "member", "members", "membership", "binding", "policy", "rule", "tag",
    "tags", "config", "configuration", "settings?", "acl", "permissions?", "grant", "notification", "versioning",
    "parameter", "target",
  ]

  dependents = [
    "references?", "referrers", "attachments?", "associations?", "children", "child", "members", "bindings?",
    "endpoints", "subnets", "targets", "instances", "leases?", "relationships?", "mappings?", "assignments?",
    "consumers?", "subscribers?", "replicas?", "usages?", "links?",
  ]

  tied = [
    "attached", "associated", "assigned", "bound", "linked", "mapped", "connected", "mounted", "allocated",
  ]

  release = [
    "detach", "remove", "delete", "disassociate", "unassign", "unbind", "unlink", "release", "terminate", "deregister",
    "unregister", "disconnect", "unmount", "revoke", "reassign", "move",
  ]

  naming = [
    "name", "id", "key", "identifier", "alias", "email", "username", "slug", "domain", "title", "label", "path", "url",
    "hostname", "subdomain", "login", "prefix", "cname",
  ]

  seldom_made = [
    "image", "ami", "family", "region", "location", "subscription", "version", "type", "sku", "size", "plan", "file",
    "directory", "path", "chart", "engine", "snapshot", "column", "module", "package", "pair", "extension", "parameter",
    "attribute", "field", "provider", "organization", "tenant",
  ]

  work_units = [
    "operations?", "updates?", "modifications?", "requests?", "transactions?", "tasks?", "jobs?", "deployments?",
    "changes?", "actions?", "events?", "writes?", "commits?", "process", "creation", "deletion", "upgrade", "backup",
    "transaction", "commit", "sync",
  ]

  async_jobs = [
    "operation", "job", "task", "action", "deployment", "provisioning", "activity", "workflow",
  ]

  being_changed = [
    "terminated", "modified", "updated", "created", "provisioned", "processed", "deleted", "changed", "configured",
    "deployed", "upgraded", "moved", "resized", "restored", "edited", "synchronized", "synced",
    "used by another (operation|process)", "destroyed", "removed", "attached", "detached", "migrated", "purged",
    "scaled", "started", "stopped", "initialized",
  ]
}

phrases {
  rate = [
    "throttl(ed|ing)( exception| error)?", "too many (api )?(requests|calls|updates|attempts|logins|writes)",
    "<429> .. (too many|concurrent)", "slow down",
    "rate (limit(s|er)? )?(of \\d+ |for (\\S+ ){1,4})?(is |was |still |ha\\w+ been )?(exceeded|reached|hit|exhausted)",
    "rate ?limited", "(exceed(ed|s|ing)?|hit|reached|over) (\\w+ ){0,4}rate ?limits?", "ratelimit (exceeded|reached)",
    "rate limit(ing)? (error|exception)", "(due to|because of) (\\w+ )?rate limit(s|ing)?",
    "(requests?|calls?|api|throughput) limit ((is|was|has been) )?(exceeded|reached)",
    "requests? rate (is )?too (large|high)", "too (frequent(ly)?|quickly|fast)", "abuse detection", "flow control",
    "provisioned throughput exceeded", "rate limit token", "reduce your request rate",
    "(exceeded|reached) .. (number of|limit of) (api )?(requests|calls)",
    "(quota|limit|exceed\\w*|more than|maximum) .. .. per (\\d+ )?(sec|seconds?|min|minutes?|hour)",
    "(requests?|queries|calls|operations) per (\\d+ )?(seconds?|minutes?|hour)", "(request|api|user) throttl\\w+",
    "frequency limit", "(qps|tps|rps) (limit|exceeded)", "<429> (\\w+ ){0,8}retry later",
  ]

  no_answer = [
    "deadline (exceeded|reached)", "timed out", "timeout (@after_timeout)", "(@timeout_kinds) time ?out",
    "^(error )?timeout", "(error|failed|<url>|<self>) timeout", "context (was |has been )?cancell?ed",
    "request (was )?cancell?ed", "connection (was |has been |may have been )?(@cut_off)", "forcibly closed",
    "(lost|bad|invalid|closed network) connection", "closed (the|idle) connection", "broken pipe", "eof", "goaway",
    "stream error", "transport (is closing|connection broken)", "empty (reply|response) from", "no response",
    "socket hang up", "e(connreset|timedout)", "did not (respond|complete|finish|become)",
    "(may|might) (still |or may not )?(have|be) .. (created|running|succeeded|completed|applied|in progress)",
    "outcome (is )?unknown", "(max|maximum) (wait time|polling)", "exceeded max wait", "gone away", "response was nil",
    "^waiting for rollout to finish", "(took|taking|takes) (too long|longer than)",
    "still (running|in progress|pending|creating) after",
    "^(the |your )?(operation|request|task|job) is still (running|in progress|pending)", "(failed to|not) respond",
    "not (receive|get) (a|any) (response|reply|answer)", "plugin (exited|crashed)", "terminating connection",
    "leader changed", "(unexpected|got) (http |response )?status (code )?20[12]", "(stopped|gave up) waiting",
    "unexpectedly closed", "operation was interrupted", "context deadline", "dial tcp .. assign requested address",
  ]

  # A timeout before the work began.
  lock_wait = [
    "lock (wait )?timeout", "can not lock file .. got timeout",
  ]

  # The provider stopped waiting, without calling it a timeout.
  gave_up = [
    "(ready|available|active|running|state|status|complete|completed) (after|within) \\d+",
    "(retry|retries|attempts) (limit|exceeded|exhausted)", "exceeded .. (retries|attempts)", "last (state|status)",
  ]

  server_fault = [
    "<5\\d\\d>", "internal (server|service) (error|exception|failure)", "internal failure", "bad gateway",
    "service (is )?(temporarily |currently )?unavailable", "(backend|server) error", "code unavailable",
    "upstream connect error", "no healthy upstream", "error on the server", "server exception",
    "service (failure|internal) exception", "internal (exception|service fault)", "server encountered an?",
  ]

  unexplained = [
    "(internal|unexpected) error", "code internal", "something went wrong", "giving up after \\d+ attempts?",
    "on our (end|side)", "internal (\\w+ )?(error|failure|problem)",
    "unexpected(ly)? (failure|problem|exception|failed)",
    "(unknown|unhandled|unspecified) (error|exception|failure) (has )?occurr?ed", "error code 1[34]",
    "max retries exceeded",
  ]

  denied = [
    "<40[137]>", "unauthori[sz]ed", "forbidden", "denied",
    "not (authori[sz]ed|authenticated|permitted|allowed to|accessible|entitled)",
    "permissions? (to|for|on|is|are|error|required)",
    "(have|has|lacks?|lacking|missing|insufficient|required?s?|needs?|no|without|check|or|your) (\\S+ ){0,4}permissions?",
    "privileges?", "(authori[sz]ation|authentication|auth) (has )?(failed|failure|error|required)", "unauthenticated",
    "(have|has|lacks?|no|without) (\\w+ )?access", "or (the )?operation can not be performed",
    "or (you|the (user|caller)|it is|(is )?not (visible|available|shared|owned))",
    "insufficient (rights|scopes?|access)", "not visible to",
  ]

  setup = [
    "(@getting) (\\w+ ){0,2}credentials",
    "(can not|could not|unable to|failed to) (fetch|obtain|acquire|refresh) (\\w+ ){0,2}token", "no valid credential",
    "credentials? (file|plugin|helper|providers?|process)",
    "(invalid|bad|missing|expired|no|wrong) (credentials|api key|api token|access token|auth token)",
    "(token|session|credentials) (has |is |are )?(expired|invalid)", "expired token",
    "(error|(failed|unable) to) (logging in|log in|login|authenticat\\w+)", "log ?in (failed|error)", "<login>",
    "(initializing|configuring|initialize|configure) (\\w+ ){0,2}provider", "provider (is )?not configured", "x509",
    "unknown authority", "no such host", "executable .. not found", "command not found", "unsupported protocol scheme",
    "kubeconfig", "(localhost|127 0 0 1|tcp 1) 80 connect connection refused", "vault is sealed",
    "(password|client|user) authentication failed", "signature does not match", "invalid client token",
  ]

  quota = [
    "quotas? (\\w+ |<name> ){0,3}(exceeded|reached|exhausted|violation)",
    "(exceed\\w*|additional|insufficient|over|check|out of|reached|enough) (\\w+ |<name> ){0,5}quotas?",
    "limits? (\\w+ ){0,5}(exceeded|reached)", "(exceed\\w*|reached|over) (\\w+ ){0,6}(limits?|maximum|max)",
    "(maximum|max) (allowed )?number of", "limit (increase|of \\d+)",
    "(out of|insufficient|not enough|no) (\\w+ ){0,2}(capacity|space|addresses|memory|funds|balance)", "pool exhausted",
    "not have enough resources", "stockout", "allocation failed", "sku not available", "too many \\w+",
    "upgrade your (plan|account|subscription)", "high demand", "(not|no longer) accepting",
    "capacity (is )?(not available|unavailable|exceeded)",
  ]

  mistake = [
    "invalid", "bad (input|request|parameter)", "malformed", "validation",
    "not (valid|supported|allowed|permitted|enabled|compatible)", "unsupported", "incompatible",
    "must (be|have|not|contain|specify|remain)", "(is|are) required", "missing required", "syntax error", "illegal",
    "overlaps?", "disallowed", "violat\\w+", "exit (code|status)", "@denied", "@quota", "not found", "does not exist",
    "already",
  ]

  changing = [
    "(@stems_of_change)ing", "in progress", "backing up", "maintenance", "transitional", "transient", "transitioning",
  ]

  conflict = [
    "(@competing) (\\w+ ){0,2}(@work_units)",
    "(@work_units) .. (in progress|under ?way|ongoing|is pending|are pending|already running|still running)",
    "(already|still|currently|activity|activities) in progress", "<409> .. but expected",
    "concurrent(ly)? (\\w+ )?(modif|updat|access|delet|chang)\\w+",
    "(modified|updated|changed) (concurrently|since|by another|by some\\w+)",
    "(is|are|was|currently|still) being (@being_changed)", "(is|are) (currently |still |already )(@changing)",
    "is (@changing)( |$)(please|try|retry|and|wait|$)",
    "(in|state|status|of) (an? |the |is )?(@changing) (state|status)",
    "(state|status) (is |of |from )?(\\w+ )?(@changing)", "busy",
    "(is|are|currently|temporarily|resource|object|database|config|configuration) locked", "locked by",
    "lock (is )?(held|timeout|wait|contention|conflict)",
    "(acquire|obtain|get|take|acquiring) (an? |the )?(\\w+ ){0,2}lock", "deadlock", "could not serialize",
    "serialization failure", "optimistic lock\\w*", "e ?tag .. (match\\w*|mismatch|stale|changed|differ\\w*|conflict)",
    "(mismatch\\w*|stale|match) .. e ?tag", "fingerprint .. (match|invalid|stale)", "condition not met",
    "object has been modified", "(version|revision|edit|write|update) (conflict|mismatch)",
    "(stale|outdated) (\\w+ )?(version|revision|object|data)", "operation (was )?aborted", "code aborted",
    "at the same time .. (retry|try again)", "one .. at a time", "<423>",
    "concurrency (conflict|error|exception|violation)", "in transition", "pending (update|create|delete)",
    "(can not|could not|unable to|failed to) lock", "already being \\w+ed", "superseded", "(operation|task) conflict",
    "contention", "(unable to|could not|can not) queue", "(changed|modified) during",
    "(is|are) (in|under|undergoing) (process of )?maintenance", "(resource|instance) in operating",
    "token (request is )?processing", "deleted recently",
    "(is|are) (currently |still )?(performing|undergoing|executing) an?",
    "concurrent (\\w+ ){0,4}(writes|requests|operations|calls)", "reserved .. for \\d+ seconds",
    "(refresh|reload) and (try again|retry)", "lock(ing)? (failed|failure|not acquired)", "unavailable entity",
    "ongoing one", "(has|have) not (yet )?(finished|completed)", "not (finished|completed) yet",
    "wait (for|until) .. (finish|complete|done)\\w*",
  ]

  # A state that may pass, or may not.
  wrong_state = [
    "is immutable and can not be updated", "not (yet |currently )?(ready|provisioned|stable|active|idle)",
    "not (currently )?in (an? |the )?(\\w+ |<name> ){1,2}(state|status)",
    "(invalid|incorrect|conflicting|conflicted|wrong) (\\w+ ){0,3}(state|status)",
    "(state|status) (\\w+ ){0,6}does not (support|allow|permit)", "current (state|status)", "<412>",
    "not available yet", "not yet available", "must be (in (an? |the )?)?(active|available|ready|running)",
  ]

  # Services say these of refusals and of their own faults alike.
  invitation = [
    "retr[yi]able", "temporar(y|ily)", "at this time", "for a (brief|short) (period|time|while)",
    "(try|retry) (\\w+ ){0,4}(again )?(later|shortly|in a (few|moment|while)|in \\d+|after (some|a few|a while|\\d+))",
    "wait (\\w+ |<name> ){0,8}(try again|retry|to (complete|finish))",
  ]

  # Reasons that outlast any state, though services file them under codes for a conflict or a wrong state.
  by_design = [
    "not (currently )?(enabled|registered|subscribed|disabled|licensed)", "not been (disabled|enabled)",
    "constraint .. violated", "(org|organization) policy", "permitted customer", "failed to start",
    "can not be (enabled|disabled|changed) (on|for|after|once)", "has no \\w+",
    "only (supported|available) (for|on|in)", "without an?",
  ]

  lasting = [
    "(deletion|delete|termination) protection", "protected (from|against)", "scope locked", "management lock",
    "retention (policy|period|lock)", "legal hold", "(scheduled|marked) for deletion", "soft deleted",
    "(account|user) (is |has been )?(locked|suspended|disabled)", "pending deletion",
    "wait at least \\d+ (hours?|days?)", "recovery points",
  ]

  # Facts that recovery needs besides the class.

  operation_failed = [
    "work ?request .. (failed|did not succeed)",
    "(unexpected|reached|entered|ended in|terminal|final) (\\w+ )?(state|status) (\\w+ )?(failed|failure|error|errored)",
    "(@async_jobs) ((<name>|<self>|\\d+) )?((has|was) )?(finished|completed|ended|terminated) (with|in|as) .. (failed|failure|errors?)",
    "(async|asynchronous|long running|background) (operation|job|task) .. failed",
    "(operation|job|task|action) (<name>|\\d+) (has )?failed", "polling failed .. status failed",
    "(provisioning|lifecycle|operation|job|task|failed|with|in) (state|status) (is )?failed",
    "(entered|is in|went into) (an? |the )?(failed|error) (state|status)",
  ]

  wait_timeout = [
    "(timeout|timed out) (\\w+ ){0,3}(waiting|polling|wait)",
    "(waiting|polling|wait for)( \\S+){0,40} (deadline exceeded|timed out|timeout|context (was )?cancell?ed)$",
    "operation time(d )?out", "^(error )?context deadline exceeded$", "<self> context deadline exceeded$",
    "exceeded max wait", "did not (become|complete|finish) .. (within|in time|after)",
  ]

  # The failure came from something other than the call that creates.
  after_the_call = [
    "(^|error |failed |failure |unable |not |while |when |<self> |<name> )(to |while |when |on |in |during )?(@looking)",
    "waiting (for|on|to|until)", "poll(s|ed|ing)?", "(after|post|following) (\\w+ )?(creat\\w+)",
    "(was|been|successfully|newly|just) created", "created (\\w+ |<name> |<self> ){0,3}but", "(was|been) accepted",
    "read(ing)? back", "(get|head) (request to )?<url>", "(operation name|client) (get|list)",
    "operation error (\\w+ ){1,4}(describe|get|list|head)", "unexpected state", "work ?request", "\\d+ retries",
    "@operation_failed", "can not unmarshal", "(decod|pars|unmarshal)\\w+ (the )?(\\w+ )?response",
  ]

  # For most types this is a second step of the create, but for `joining_types` it is the create itself.
  second_step = [
    "(^|error |failed |unable |could not )(to )?(@adjusting)",
  ]

  joining_types = [
    "(@joins)$",
  ]
}
