#include "state/rocks_store.h"
