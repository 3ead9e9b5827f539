// What nvcc gives every .cu file, for g++. kjudge-emulate-cuda includes it ahead of the source.
#pragma once

#include "functions.hpp"
#include "keywords.hpp"
