// Everything here is an enhancement: reading and saving work without it.
import "./requests.js";
import "./typeahead.js";
import "./dialogs.js";
import "./fields.js";
import "./editor.js";
import "./completion.js";
import "./sharing.js";
import "./review.js";
import "./jump.js";
import "./list.js";
import "./news.js";
import "./keys.js";
