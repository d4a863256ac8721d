---@meta

---Text that reaches hosts and nothing else. Joining it to other text with `..` gives a secret.
---@class Secret
---@field kind? "secret" Optional, or a table given for `table|Secret` would be said to lack it.
---@operator concat(string|number|Secret): Secret

---What a file holds.
---@class Content
---@field kind "content"
---@field size integer
---@field sha256 string
---@field secret boolean
---@field ["private"] boolean It holds a secret or a private key.
---@field text fun(self: Content): string|Secret

---@class JsonLibrary
---@field null lightuserdata JSON's null, for lists and for keys that must be written.
json = {}

---JSON with its keys in order. A value that holds a secret gives a secret.
---@param value any
---@param options? { indent?: integer }
---@return string
function json.encode(value, options) end

---null is nil in an object, unless `keep_null` is set, and `json.null` in a list.
---@param text string|Secret
---@param options? { keep_null?: boolean }
---@return any
function json.decode(text, options) end

---Marks a table as a list, so that an empty one is `[]` and not `{}`.
---@generic T: table
---@param items? T
---@return T
function json.list(items) end

---@class YamlLibrary
yaml = {}

---YAML in block style, with its keys in order. A value that holds a secret gives a secret.
---@param value any
---@param options? { indent?: integer }
---@return string
function yaml.encode(value, options) end

---One YAML document, read as a data file is. null is as for `json.decode`.
---@param text string|Secret
---@param options? { keep_null?: boolean }
---@return any
function yaml.decode(text, options) end

---The whole match at 0, then the groups by number and by name. A group that took no part is false.
---@alias RegexMatch table<integer|string, string>

---@class RegexLibrary
regex = {}

---@param pattern string
---@param text string
---@return boolean
function regex.test(pattern, text) end

---@param pattern string
---@param text string
---@return RegexMatch?
function regex.match(pattern, text) end

---@param pattern string
---@param text string
---@return RegexMatch[]
function regex.find_all(pattern, text) end

---@param pattern string
---@param text string
---@param replacement string|fun(match: RegexMatch): string In text, `\1` and `\g<name>` are groups.
---@param limit? integer How many matches to replace. All by default.
---@return string text
---@return integer count
function regex.replace(pattern, text, replacement, limit) end

---@param pattern string
---@param text string
---@return string[]
function regex.split(pattern, text) end

---A pattern that matches exactly this text.
---@param text string
---@return string
function regex.escape(text) end

---A deep copy in which later tables win. Maps are merged; lists are replaced.
---@param ... table?
---@return table
function merge(...) end

---Compares with `<` and `<=` to a version or to text, and with `==` to a version.
---@class Version
---@field major integer
---@field minor integer
---@field patch integer

---@class VersionLibrary
---@overload fun(text: string|integer|Version): Version
version = {}

---@param a string|integer|Version
---@param b string|integer|Version
---@return -1|0|1
function version.compare(a, b) end

---@class Pep440Library
pep440 = {}

---Whether the text is version specifiers as pip takes them, such as `>=3,<4`.
---@param text string
---@return boolean
function pep440.is_range(text) end

---Whether the version meets the specifiers. A pre-release may.
---@param version string
---@param range string
---@return boolean
function pep440.satisfies(version, range) end

---@class SemverLibrary
semver = {}

---Whether npm takes the text for a range, such as `^1.2 || 2.x`, that some version could be in.
---@param text string
---@return boolean
function semver.is_range(text) end

---Whether the version is in the range, as npm judges it.
---@param version string
---@param range string
---@return boolean
function semver.satisfies(version, range) end

---Nil for an empty list.
---@param versions string[]
---@return string?
function semver.highest(versions) end

---@class ShlexLibrary
shlex = {}

---The words of a command line, with nothing expanded. Nil if a quote is not closed.
---@param text string
---@return string[]?
function shlex.split(text) end

---@class HashLibrary
hash = {}

---In hexadecimal. The hash of a secret is a secret.
---@param subject string|Content|Secret
---@return string
function hash.sha256(subject) end

---As `hash.sha256`, for formats that need it.
---@param subject string|Secret
---@return string
function hash.sha1(subject) end

---As `hash.sha256`, for formats that need it.
---@param subject string|Secret
---@return string
function hash.md5(subject) end

---A password's SCRAM-SHA-256 verifier, as PostgreSQL stores it.
---@param password string|Secret
---@param like? string|Secret A verifier whose salt and iterations to use. Otherwise the salt is random.
---@return Secret
function hash.scram(password, like) end

---A password's SHA-512 crypt hash, for `server.user`. It is the same in every run, and a secret if the password is.
---@param password string|Secret
---@param salt string|Secret Any text that is yours alone and differs by account.
---@param options? { rounds?: integer } From 1,000 to 1,000,000. The default is crypt's, 5,000.
---@return string
function hash.crypt(password, salt, options) end

---@class Base64Library
base64 = {}

---@param bytes string
---@return string
function base64.encode(bytes) end

---Nil if the text is not Base64. White space is ignored.
---@param text string
---@return string?
function base64.decode(text) end

---A program and its arguments, or a line for `sh`.
---@class ControllerCommand
---@field [integer] string|number
---@field chdir? string From the script's folder, which is the default.
---@field env? table<string, string|number|Secret>
---@field check? boolean false accepts any exit code.

---@class SecretLibrary
secret = {}

---An environment variable of the controller. It must be set and not empty.
---@param name string
---@return Secret
function secret.env(name) end

---What an age-encrypted file holds.
---@param path string
---@param options? { trim?: boolean } `trim` drops the last newline.
---@return Secret
function secret.file(path, options) end

---What a program on the controller prints, without its last newline. It runs once.
---@param command ControllerCommand|string
---@return Secret
function secret.command(command) end

---Whether a value is a secret.
---@param value any
---@return boolean
function secret.is(value) end

---Makes a secret of text, such as one that was computed from another. It is masked from then on.
---@param text string|Secret
---@return Secret
function secret.wrap(text) end

---A secret's plain text, to compute with. Give the result to `secret.wrap`.
---@param value Secret|string
---@param example string? What it gives where no secret is loaded, as in `check` and `--replay`.
---@return string
function secret.reveal(value, example) end

---@class ControllerStat
---@field type "file"|"directory"|"link"|"other"
---@field mode string Such as "644".
---@field target? string Of a link.

---@class ControllerEntry: ControllerStat
---@field path string From the top of the tree.
---@field content? Content Of a file.

---The machine that the run starts from. Relative paths start at the script's folder.
---@class ControllerLibrary
---@field folder string The script's folder, as an absolute path.
controller = {}

---Runs a program once, for all hosts and both passes. It runs in a plan too.
---@param command ControllerCommand|string
---@return string stdout Without its last newlines.
---@return integer exit_code
---@return string stderr
function controller.output(command) end

---@param path string
---@return Content
function controller.file(path) end

---A link is not followed.
---@param path string
---@return ControllerStat|false
function controller.stat(path) end

---A file's SHA-256 as it is now, or false. It is read at each call.
---@param path string
---@return string|false
function controller.checksum(path) end

---Everything below a folder, in order, each folder before what it holds.
---@param path string
---@return ControllerEntry[]
function controller.tree(path) end

---`*` stays within a name; `**` crosses folders.
---@param pattern string
---@param path string
---@return boolean
function controller.glob_match(pattern, path) end
